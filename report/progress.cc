#include "report/progress.h"

#include <algorithm>

#include "base/log.h"
#include "fuzzer/statistics_files.h"
#include "model/file_format.h"
#include "report/json_files.h"
#include "report/phrases.h"

namespace reprise {

std::vector<ProgressPoint> read_progress(const fs::path& folder, size_t most_points) {
  const std::vector<PlotRow> rows = read_plot_rows(folder);
  std::vector<ProgressPoint> points;
  if (rows.empty()) return points;
  const uint64_t step_s = rows.back().seconds / (most_points - 1) + 1;
  for (size_t i = 0; i < rows.size(); ++i) {
    const PlotRow& row = rows[i];
    // A resumed run starts with a row from before it has run its corpus again.
    if (!points.empty() && row.executions <= points.back().executions &&
        row.seconds <= points.back().seconds) {
      continue;
    }
    ProgressPoint point{row.seconds, row.executions, row.edges, row.executions_per_second};
    if (!points.empty() && row.seconds / step_s == points.back().seconds / step_s) {
      if (i + 1 < rows.size()) continue;
      if (points.size() > 1) points.pop_back();
    }
    // Seconds are whole, so over a short stretch the row's own figure is the better one.
    if (step_s > 10 && !points.empty() && row.seconds > points.back().seconds) {
      point.executions_per_second = static_cast<double>(row.executions - points.back().executions) /
                                    static_cast<double>(row.seconds - points.back().seconds);
    }
    points.push_back(point);
  }
  return points;
}

RunSummary summarise_run(const fs::path& folder, const RunRecord* record) {
  const auto statistics = FuzzerStats::in_folder(folder);
  const RunRecord before = record != nullptr ? *record : RunRecord{};
  const auto since = [&](const std::string& key, uint64_t earlier) {
    return statistics.number(key) - std::min(statistics.number(key), earlier);
  };
  return {.number = before.number,
          .started = utc_time(statistics.number("start_time")),
          .finished = utc_time(statistics.number("last_update")),
          .command = printable(statistics.text("command_line")),
          .seed = statistics.number("random_seed"),
          .accel = before.accel,
          .snapshot = before.snapshot,
          .seconds = since("run_time", before.earlier_seconds),
          .executions = since("execs_done", before.earlier_executions),
          .total_seconds = statistics.number("run_time"),
          .total_executions = statistics.number("execs_done"),
          .corpus_entries = statistics.number("corpus_count"),
          .new_corpus_entries = since("corpus_found", before.earlier_found_entries),
          .edges = statistics.number("edges_found"),
          .watchdog_stops = statistics.number("watchdog_stops"),
          .not_tested = printable(statistics.text("not_tested"))};
}

std::optional<RunRecord> record_of_last_run(const fs::path& folder) {
  std::optional<RunRecord> record;
  try {
    record = read_run_record(folder);
  } catch (const DamagedFile&) {
    return std::nullopt;
  }
  // A release that keeps no record may have resumed the folder.
  const std::string started = utc_time(FuzzerStats::in_folder(folder).number("start_time"));
  return record && record->started == started ? record : std::nullopt;
}

TargetIdentity unrecorded_target(const fs::path& folder) {
  return {.name = printable(FuzzerStats::in_folder(folder).text("afl_banner")), .label = "unknown"};
}

std::vector<fs::path> finding_folders(const fs::path& folder) {
  std::vector<fs::path> folders = folders_in(folder / "findings");
  std::erase_if(folders, [](const fs::path& path) { return !is_stored_finding(path); });
  return folders;
}

}  // namespace reprise
