#include "fuzzer/statistics_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <ctime>

#include "agents/abi/abi.h"
#include "base/error.h"
#include "base/text.h"

namespace reprise {
namespace {

constexpr uint64_t kStatisticsVersion = 1;
constexpr std::string_view kPlotHeader =
    "# relative_time, cycles_done, cur_item, corpus_count, pending_total, pending_favs, map_size, "
    "saved_crashes, saved_hangs, max_depth, execs_per_sec, total_execs, edges_found\n";

template <typename Number>
Number number_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string percentage(uint64_t part, uint64_t whole) {
  return fmt::format("{:.2f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string rate_between(const Statistics& before, const Statistics& now) {
  const Statistics interval{.runs = now.runs - before.runs,
                            .seconds = now.seconds - before.seconds};
  const double rate = interval.runs_per_second();
  return fmt::format("{:.{}f}", rate, rate > 0 && rate < 0.1 ? 4 : 2);
}

/// A full disk or a kill can cut a row short. Returns the size that the file then has.
off_t drop_unfinished_row(const Fd& file) {
  const off_t size = ::lseek(file.get(), 0, SEEK_END);
  off_t end = size;
  for (char last = 0; end > 0 && ::pread(file.get(), &last, 1, end - 1) == 1 && last != '\n';)
    --end;
  return end != size && ::ftruncate(file.get(), end) == 0 ? end : size;
}

uint64_t peak_rss_mib() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

}  // namespace

std::string inert_text(std::string text) {
  for (char& c : text) {
    if (c < ' ' || std::string_view("\"$`\\<>&").find(c) != std::string::npos) c = '_';
  }
  return text;
}

std::vector<PlotRow> read_plot_rows(const fs::path& folder) {
  if (!fs::exists(folder / "plot_data")) return {};
  const std::string contents = read_text_file(folder / "plot_data");
  std::vector<PlotRow> rows;
  // The last line may be half written.
  for (std::string_view text = contents; text.find('\n') != std::string_view::npos;) {
    std::string_view line = take_until(text, "\n");
    std::array<std::string_view, 13> columns;
    for (std::string_view& column : columns) column = take_until(line, ",");
    if (columns[0].starts_with('#') || columns.back().empty()) continue;
    rows.push_back({number_in<uint64_t>(columns[0]), number_in<uint64_t>(columns[11]),
                    number_in<uint64_t>(columns[12]), number_in<double>(columns[10])});
  }
  return rows;
}

StatisticsFiles::StatisticsFiles(fs::path folder)
    : folder_(std::move(folder)),
      earlier_(FuzzerStats::in_folder(folder_)),
      start_time_(std::time(nullptr)) {
  const fs::path file = folder_ / "fuzzer_stats";
  if (earlier("reprise_format") > kStatisticsVersion) {
    throw UsageError(file.string() + ": written by a newer version of Reprise; upgrade to resume");
  }
}

void StatisticsFiles::write(const CampaignDescription& campaign, const Statistics& statistics) {
  while (last_minute_.size() > 1 && last_minute_[1].seconds <= statistics.seconds - 60) {
    last_minute_.pop_front();
  }
  write_summary(campaign, statistics);
  append_row(statistics);
  last_minute_.push_back(statistics);
}

void StatisticsFiles::write_summary(const CampaignDescription& campaign,
                                    const Statistics& now) const {
  std::string text;
  const auto put = [&](const std::string& key, const auto& value) {
    text += fmt::format("{:<17} : {}\n", key, value);
  };
  const auto put_total = [&](const std::string& key, uint64_t value) {
    put(key, earlier(key) + value);
  };
  const auto put_most = [&](const std::string& key, uint64_t value) {
    put(key, std::max(earlier(key), value));
  };
  put("start_time", start_time_);
  put("last_update", std::time(nullptr));
  put_total("run_time", static_cast<uint64_t>(now.seconds));
  put("fuzzer_pid", ::getpid());
  put_total("cycles_done", now.cycles);
  put("cycles_wo_finds", now.cycles - now.cycles_at_last_find);
  put_total("execs_done", now.runs);
  put("execs_per_sec", rate_between({}, now));
  put("execs_ps_last_min", rate_between(last_minute_.front(), now));
  put("corpus_count", now.entries);
  put("corpus_favored", now.favoured_entries);
  put("corpus_found", now.found_entries);
  put("corpus_imported", 0);
  put("corpus_variable", now.variable_reruns);
  put_most("max_depth", now.max_depth);
  put("cur_item", now.current_entry);
  put("pending_favs", now.pending_favoured_entries);
  put("pending_total", now.pending_entries);
  const uint64_t reruns = std::max<uint64_t>(now.reruns, 1);
  put("stability", percentage(reruns - now.variable_reruns, reruns));
  put("bitmap_cvg", percentage(now.edges, REPRISE_COUNTERS));
  put_total("saved_crashes", now.new_crashes);
  put_total("saved_hangs", now.new_hangs);
  put_most("last_find", now.last_find_time);
  put_most("last_crash", now.last_crash_time);
  put_most("last_hang", now.last_hang_time);
  put("execs_since_crash",
      (now.new_crashes > 0 ? 0 : earlier("execs_since_crash")) + now.runs - now.runs_at_last_crash);
  put("exec_timeout", campaign.timeout_ns / 1'000'000);
  put_most("slowest_exec_ms", now.slowest_busy_ns / 1'000'000);
  put("peak_rss_mb", peak_rss_mib());
  put("cpu_affinity", -1);
  put("edges_found", now.edges);
  put("total_edges", REPRISE_COUNTERS);
  put("auto_dict_entries", now.learnt_tokens);
  // These describe parts of AFL++ that have no counterpart here; its tools expect the keys.
  for (const char* key : {"var_byte_count", "havoc_expansion", "testcache_size", "testcache_count",
                          "testcache_evict"}) {
    put(key, 0);
  }
  put("afl_banner", inert_text(campaign.target_name));
  put("afl_version", "reprise");
  put("target_mode", "snapshot");
  put("command_line", inert_text(campaign.command_line));

  put("reprise_format", kStatisticsVersion);
  put("finished", campaign.finished ? 1 : 0);
  if (!campaign.not_tested.empty()) put("not_tested", inert_text(campaign.not_tested));
  put("random_seed", campaign.random_seed);
  put("features_found", now.features);
  put("blocks_found", now.blocks);
  put("blocks_from_seeds", now.blocks_from_seeds);
  put_total("messages_sent", now.messages);
  put("interleavings", now.interleavings);
  put_total("watchdog_stops", now.watchdog_stops);
  const bool first_finding = earlier("runs_to_finding") == 0 && now.runs_to_finding > 0;
  put_total("runs_to_finding", first_finding ? earlier_runs() + now.runs_to_finding : 0);
  write_file(folder_ / "fuzzer_stats", bytes_of(text));
}

void StatisticsFiles::append_row(const Statistics& now) const {
  const fs::path file = folder_ / "plot_data";
  const Fd fd = Fd::checked(::open(file.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0644),
                            "cannot write " + file.string());
  const off_t size = drop_unfinished_row(fd);
  const std::string row = fmt::format(
      "{}{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}\n", size == 0 ? kPlotHeader : "",
      earlier("run_time") + static_cast<uint64_t>(now.seconds), earlier("cycles_done") + now.cycles,
      now.current_entry, now.entries, now.pending_entries, now.pending_favoured_entries,
      percentage(now.edges, REPRISE_COUNTERS), earlier("saved_crashes") + now.new_crashes,
      earlier("saved_hangs") + now.new_hangs, std::max(earlier("max_depth"), now.max_depth),
      rate_between(last_minute_.back(), now), earlier_runs() + now.runs, now.edges + now.blocks);
  try {
    write_all(fd.get(), bytes_of(row), file.native());
  } catch (const HostError&) {
    drop_unfinished_row(fd);
    throw;
  }
}

}  // namespace reprise
