#pragma once

#include <functional>
#include <thread>

namespace reprise {

/// From now on SIGINT, SIGTERM and SIGHUP are noted, and do not end the process.
void catch_stop_signals();
/// Undoes that, unless one has come.
void release_stop_signals();
bool stop_signal_came();

/// Calls `tick` ten times a second, on a thread of its own, for as long as it lives.
class Ticker {
 public:
  static constexpr uint64_t kTicksPerSecond = 10;

  explicit Ticker(std::function<void()> tick);

 private:
  std::jthread thread_;
};

}  // namespace reprise
