#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

namespace reprise {

/// Notices a guest that spins while virtual time stands still, or all but still.
///
/// It interrupts the creating thread once per second of that thread's CPU time, so a run pays no
/// system call for it and a loaded host does not set it off.
class Watchdog {
 public:
  /// `patience_s` is for a guest that makes no progress, `limit_s` for one that makes too little.
  Watchdog(uint64_t patience_s, uint64_t limit_s);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  void restart() {
    samples_ = 0;
    all_samples_ = 0;
  }

  /// Whether a second has passed since `is_stuck`, in the guest or in serving its exits.
  bool is_due() const { return due_.load(std::memory_order_relaxed); }
  /// Call when it is due, with a value that changes as the guest makes progress.
  bool is_stuck(uint64_t progress);

 private:
  timer_t timer_{};
  std::atomic<bool> due_ = false;
  uint64_t patience_s_;
  uint64_t limit_s_;
  uint64_t all_samples_ = 0;
  uint64_t start_s_ = 0;
  uint64_t samples_ = 0;  ///< Since the guest last made progress.
  uint64_t progress_ = 0;
  uint64_t since_s_ = 0;
};

}  // namespace reprise
