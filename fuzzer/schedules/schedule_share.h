#pragma once

#include <algorithm>

namespace reprise {

/// Divides the time between inputs and schedules for an uninstrumented service. Costs are in
/// typical runs.
///
/// Such a service always has several tasks, and its longest runs show the most new orders. So
/// schedules get a small share while inputs still reach new blocks, and up to half as those dry up.
class ScheduleShare {
 public:
  bool is_open() const { return credit_ >= 0; }

  void add_input_run(double cost, bool found_block) {
    barren_runs_ = found_block ? 0 : barren_runs_ + 1;
    const double earned = cost * std::clamp(barren_runs_ / kRunsToDryUp, kLeastEarned, 1.0);
    credit_ = std::min(credit_ + earned, kMostCredit);
  }

  void add_schedule_run(double cost) { credit_ -= cost; }

 private:
  static constexpr double kRunsToDryUp = 4096;
  static constexpr double kLeastEarned = 1.0 / 20;
  static constexpr double kMostCredit = 64;

  double credit_ = 0;
  double barren_runs_ = 0;
};

}  // namespace reprise
