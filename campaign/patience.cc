#include "campaign/patience.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/log.h"

namespace reprise::campaign {

bool rest(const std::stop_token& stop, double seconds) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const std::chrono::microseconds time(static_cast<int64_t>(seconds * 1e6));
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

void persist(const std::stop_token& stop, const std::function<void()>& attempt) {
  constexpr double kFirstPauseSeconds = 0.1;
  constexpr double kLongestPauseSeconds = 3;
  for (double pause = kFirstPauseSeconds;; pause = std::min(2 * pause, kLongestPauseSeconds)) {
    try {
      return attempt();
    } catch (const Unavailable& error) {
      if (pause == kFirstPauseSeconds) log_warning("{}; waiting for it", error.what());
    }
    if (!rest(stop, pause)) throw Stopped();
  }
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace reprise::campaign
