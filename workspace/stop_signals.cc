#include "workspace/stop_signals.h"

#include <atomic>
#include <condition_variable>
#include <csignal>

namespace reprise {
namespace {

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

}  // namespace

void catch_stop_signals() {
  handle_stop_signals([](int /*signal*/) { stop_signal_seen = true; });
}

void release_stop_signals() {
  if (!stop_signal_came()) handle_stop_signals(SIG_DFL);
}

bool stop_signal_came() { return stop_signal_seen; }

Ticker::Ticker(std::function<void()> tick)
    : thread_([tick = std::move(tick)](const std::stop_token& end) {
        constexpr std::chrono::milliseconds kPause(1000 / kTicksPerSecond);
        std::mutex mutex;
        std::condition_variable_any wake;
        std::unique_lock lock(mutex);
        while (!wake.wait_for(lock, end, kPause, [&] { return end.stop_requested(); })) tick();
      }) {}

}  // namespace reprise
