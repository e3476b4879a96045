#pragma once

#include <vector>

#include "base/rng.h"

namespace reprise {

/// Chooses among up to 64 arms, leaning towards those that paid off lately.
///
/// An arm's share stays within a fixed factor of its prior either way, so none is ever given up.
/// Picking and recording a barren run use integers only: an emulated host has no fast floats.
class Bandit {
 public:
  using ArmSet = uint64_t;

  explicit Bandit(std::vector<double> priors);

  size_t pick(Rng& rng) const;
  /// `allowed` must hold an arm.
  size_t pick(Rng& rng, ArmSet allowed) const;

  /// Credits one run to every arm in `used`.
  void record(ArmSet used, double reward);

  /// How the arm has done against the average: from 1/4 to 4.
  double merit(size_t arm) const { return arms_[arm].merit; }

 private:
  struct Arm {
    double prior = 1;
    double merit = 1;
    double runs = 0;
    double reward = 0;
    uint32_t recent_runs = 0;  ///< Not yet in `runs`.
    uint32_t weight = 0;
  };

  void update_merits();

  std::vector<Arm> arms_;
  std::vector<uint32_t> running_weights_;  ///< The sum up to and including each arm.
  uint64_t records_ = 0;
};

}  // namespace reprise
