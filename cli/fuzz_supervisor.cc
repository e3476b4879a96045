#include "cli/fuzz_supervisor.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/log.h"
#include "cli/command.h"

namespace reprise {
namespace {

constexpr auto kSupervisorTick = std::chrono::milliseconds(100);
constexpr uint64_t kTicksPerRedraw = 3;
constexpr uint64_t kTicksPerRecord = 50;
constexpr uint64_t kTicksToStop = 12;

/// A signal handler has no other way to speak.
std::atomic<bool> stop_signal_seen = false;

void handle_stop_signals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // Under nohup it is ignored, and must stay so.
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) ::sigaction(SIGHUP, &action, nullptr);
}

std::string progress_text(const Statistics& statistics, size_t findings) {
  const auto seconds = static_cast<uint64_t>(statistics.seconds);
  std::string text =
      fmt::format("{}:{:02}:{:02}  runs {} ({:.0f}/s)  edges {}  corpus {}  findings {}",
                  seconds / 3600, seconds / 60 % 60, seconds % 60, statistics.runs,
                  statistics.runs_per_second(), statistics.edges, statistics.entries, findings);
  if (statistics.blocks > 0) text += fmt::format("  blocks {}", statistics.blocks);
  if (statistics.interleavings > 0)
    text += fmt::format("  interleavings {}", statistics.interleavings);
  return text;
}

}  // namespace

FuzzSupervisor::FuzzSupervisor(Fuzzer& fuzzer, size_t earlier_findings, StatisticsFiles& files,
                               CampaignDescription campaign, bool for_ci)
    : fuzzer_(fuzzer),
      files_(files),
      campaign_(std::move(campaign)),
      on_terminal_(!for_ci && ::isatty(STDERR_FILENO) != 0),
      tolerated_findings_(for_ci ? earlier_findings : 0),
      finding_count_(earlier_findings) {
  handle_stop_signals([](int) { stop_signal_seen = true; });
  files_.write(campaign_, fuzzer_.statistics());
  thread_ = std::thread(&FuzzSupervisor::supervise, this);
}

FuzzSupervisor::~FuzzSupervisor() { end_thread(); }

bool FuzzSupervisor::interrupted() { return stop_signal_seen; }

void FuzzSupervisor::supervise() {
  std::unique_lock lock(mutex_);
  uint64_t ticks_since_signal = 0;
  for (uint64_t tick = 1; !wake_.wait_for(lock, kSupervisorTick, [&] { return finished_; });
       ++tick) {
    try {
      if (interrupted()) {
        fuzzer_.stop();
        if (++ticks_since_signal >= kTicksToStop) ::_exit(conclude());
      }
      const Statistics statistics = fuzzer_.statistics();
      if (tick % (on_terminal_ ? kTicksPerRedraw : kTicksPerRecord) == 0) show_status(statistics);
      if (tick % kTicksPerRecord == 0) files_.write(campaign_, statistics);
    } catch (const std::exception& error) {
      log_warning("stopping: {}", error.what());
      if (interrupted()) ::_exit(kExitFailure);
      fuzzer_.stop();
    }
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

void FuzzSupervisor::end_thread() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

int FuzzSupervisor::conclude() {
  campaign_.finished = true;
  const Statistics statistics = fuzzer_.statistics();
  files_.write(campaign_, statistics);
  clear_status();
  log_info("{} at {}", interrupted() ? "stopped" : "done",
           progress_text(statistics, finding_count_));
  if (statistics.runs > 0 && statistics.edges + statistics.blocks == 0 && finding_count_ == 0) {
    log_warning("the target gave no coverage, so the search was blind; build it with `reprise cc`");
  }
  return finding_count_ > tolerated_findings_ ? kExitFinding : kExitOk;
}

int FuzzSupervisor::finish() {
  end_thread();
  const int exit_code = conclude();
  if (!interrupted()) handle_stop_signals(SIG_DFL);
  return exit_code;
}

}  // namespace reprise
