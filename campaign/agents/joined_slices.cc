#include "campaign/agents/joined_slices.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "campaign/calendar.h"
#include "model/pages/wording.h"

namespace reprise::campaign {
namespace {

/// Adds a slice's rows, with their seconds and executions counted on from `before`.
void append_plot_rows(const std::string& rows, const FuzzerStats& before, std::string& plot) {
  constexpr size_t kExecutionsColumn = 11;
  const bool is_first = plot.empty();
  std::istringstream lines(rows);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) {
      if (is_first) plot += line + "\n";
      continue;
    }
    // A later slice's first row is from before it has run the corpus again.
    if (!is_first && line.starts_with("0,")) continue;
    std::istringstream cells(line);
    size_t column = 0;
    for (std::string cell; std::getline(cells, cell, ','); ++column) {
      const uint64_t number = std::strtoull(cell.c_str(), nullptr, 10);
      if (column == 0) cell = std::to_string(number + before.number("run_time"));
      if (column == kExecutionsColumn)
        cell = " " + std::to_string(number + before.number("execs_done"));
      plot.append(column == 0 ? "" : ",").append(cell);
    }
    plot += '\n';
  }
}

}  // namespace

FuzzerStats join_slices(const std::vector<SliceRecord>& slices, uint32_t run, size_t corpus_entries,
                        const fs::path& output) {
  const char* const summed[] = {"run_time",      "execs_done",  "corpus_found",  "cycles_done",
                                "saved_crashes", "saved_hangs", "watchdog_stops"};
  FuzzerStats joined(slices.back().fuzzer_stats());
  for (const char* key : summed) joined.set(key, 0);
  std::string plot;
  for (const SliceRecord& slice : slices) {
    const FuzzerStats stats(slice.fuzzer_stats());
    append_plot_rows(slice.plot_data(), joined, plot);
    for (const char* key : summed) joined.set(key, joined.number(key) + stats.number(key));
    for (const char* key : {"edges_found", "blocks_found", "features_found", "last_update"})
      joined.set(key, std::max(joined.number(key), stats.number(key)));
    if (!stats.has("not_tested")) joined.erase("not_tested");
    joined.set("start_time", std::min(joined.number("start_time"), stats.number("start_time")));
  }
  joined.set("corpus_count", corpus_entries);
  joined.set_rate("execs_per_sec", static_cast<double>(joined.number("execs_done")) /
                                       std::max<double>(joined.number("run_time"), 1));
  write_file(output / "fuzzer_stats", bytes_of(joined.contents()));
  write_file(output / "plot_data", bytes_of(plot));

  nlohmann::json record = nlohmann::json::parse(slices.back().run_json());
  record["number"] = run;
  record["started"] = utc_time(static_cast<int64_t>(joined.number("start_time")));
  // They were found by other slices of this same run.
  record["earlier_findings"] = nlohmann::json::array();
  record.erase("earlier_callers");
  write_file(output / "run.json", bytes_of(record.dump(2)));
  return joined;
}

}  // namespace reprise::campaign
