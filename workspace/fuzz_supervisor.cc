#include "workspace/fuzz_supervisor.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "base/exit_codes.h"
#include "base/log.h"
#include "report/phrases.h"
#include "report/progress.h"
#include "triage/damaged_findings.h"

namespace reprise {
namespace {

constexpr uint64_t kTicksPerRedraw = 3;
constexpr uint64_t kTicksPerRecord = 5 * Ticker::kTicksPerSecond;
constexpr uint64_t kTicksToStop = Ticker::kTicksPerSecond;

/// Ends the process with what `conclude` returns, without waiting for any other thread.
[[noreturn]] void exit_after(const std::function<int()>& conclude) {
  try {
    ::_exit(conclude());
  } catch (const std::exception& error) {
    log_info("error: {}", error.what());
    ::_exit(kExitFailure);
  }
}

std::string progress_text(const Statistics& statistics, size_t findings) {
  const auto seconds = static_cast<uint64_t>(statistics.seconds);
  std::string text = fmt::format("{}:{:02}:{:02}  runs {} ({}/s)  edges {}  corpus {}  findings {}",
                                 seconds / 3600, seconds / 60 % 60, seconds % 60, statistics.runs,
                                 rate_text(statistics.runs_per_second()), statistics.edges,
                                 statistics.entries, findings);
  if (statistics.blocks > 0) text += fmt::format("  blocks {}", statistics.blocks);
  if (statistics.interleavings > 0)
    text += fmt::format("  interleavings {}", statistics.interleavings);
  return text;
}

}  // namespace

StartUpSupervisor::StartUpSupervisor(const fs::path& folder, StatisticsFiles& files,
                                     CampaignDescription campaign, bool for_ci)
    : folder_(folder), files_(files), campaign_(std::move(campaign)), for_ci_(for_ci) {
  catch_stop_signals();
  ticker_.emplace([this] { exit_if_stopped(); });
}

StartUpSupervisor::~StartUpSupervisor() {
  ticker_.reset();
  exit_if_stopped();
}

void StartUpSupervisor::exit_if_stopped() {
  if (!stop_signal_came()) return;
  exit_after([this] {
    campaign_.finished = true;
    campaign_.not_tested = "no run was made";
    // Those of an earlier run are still true.
    if (!is_output_folder(folder_)) files_.write(campaign_, {});
    log_info("stopped before the first run");
    if (for_ci_) return kExitNotTested;
    return finding_folders(folder_).empty() ? kExitOk : kExitFinding;
  });
}

FuzzSupervisor::FuzzSupervisor(Fuzzer& fuzzer, const OutputFolder& folder, SearchAudit& audit,
                               size_t earlier_findings, StatisticsFiles& files,
                               CampaignDescription campaign, bool for_ci)
    : fuzzer_(fuzzer),
      folder_(folder),
      audit_(audit),
      for_ci_(for_ci),
      files_(files),
      campaign_(std::move(campaign)),
      on_terminal_(!for_ci && ::isatty(STDERR_FILENO) != 0),
      tolerated_findings_(for_ci ? earlier_findings : 0),
      finding_count_(earlier_findings) {
  files_.write(campaign_, stored_statistics());
  ticker_.emplace([this] { tick(); });
}

Statistics FuzzSupervisor::stored_statistics() const {
  Statistics statistics = fuzzer_.statistics();
  statistics.entries = std::min<uint64_t>(statistics.entries, folder_.stored_entries());
  statistics.found_entries = std::min(statistics.found_entries, statistics.entries);
  return statistics;
}

void FuzzSupervisor::tick() {
  const std::scoped_lock lock(mutex_);
  if (stop_signal_came()) {
    fuzzer_.stop();
    if (++ticks_since_signal_ > kTicksToStop) {
      exit_after([this] {
        fuzzer_.try_to_save_queue();
        return conclude();
      });
    }
  }
  try {
    const Statistics statistics = stored_statistics();
    if (++ticks_ % (on_terminal_ ? kTicksPerRedraw : kTicksPerRecord) == 0) show_status(statistics);
    if (ticks_ % kTicksPerRecord == 0) files_.write(campaign_, statistics);
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    fuzzer_.stop();
  }
}

void FuzzSupervisor::show_status(const Statistics& statistics) const {
  std::string text = progress_text(statistics, finding_count_);
  if (!on_terminal_) return log_info("{}", text);
  // A line that wraps could not be redrawn. The cursor goes back, so that a message overwrites it.
  winsize window{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  if (window.ws_col > 0 && text.size() >= window.ws_col) text.resize(window.ws_col - 1);
  std::fprintf(stderr, "%s\033[K\r", text.c_str());
}

void FuzzSupervisor::clear_status() const {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

void FuzzSupervisor::announce_finding(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  ++finding_count_;
  clear_status();
  log_info("{}", line);
}

int FuzzSupervisor::conclude() {
  campaign_.finished = true;
  const double searched_seconds = fuzzer_.statistics().seconds;
  folder_.flush();
  Statistics statistics = stored_statistics();
  statistics.seconds = searched_seconds;
  campaign_.not_tested = audit_.why_not_tested();
  files_.write(campaign_, statistics);
  clear_status();
  log_info("{} at {}", stop_signal_came() ? "stopped" : "done",
           progress_text(statistics, finding_count_));
  if (statistics.runs > 0 && statistics.edges + statistics.blocks == 0 && finding_count_ == 0) {
    log_warning("the target gave no coverage, so the search was blind; build it with `reprise cc`");
  }
  std::string reason = campaign_.not_tested;
  if (reason.empty()) reason = describe_lost_findings(folder_.path());
  if (reason.empty() && (!for_ci_ || stop_signal_came())) reason = audit_.why_queue_is_untested();
  if (!reason.empty()) log_info("not {}tested: {}", finding_count_ > 0 ? "fully " : "", reason);
  if (finding_count_ > tolerated_findings_) return kExitFinding;
  // Whoever presses Ctrl-C at the start has not asked for a verdict.
  const bool is_called_off = stop_signal_came() && !for_ci_ && statistics.runs == 0;
  return reason.empty() || is_called_off ? kExitOk : kExitNotTested;
}

int FuzzSupervisor::finish() {
  ticker_.reset();
  if (failure_) std::rethrow_exception(failure_);
  const int exit_code = conclude();
  release_stop_signals();
  return exit_code;
}

}  // namespace reprise
