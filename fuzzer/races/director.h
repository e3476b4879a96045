#pragma once

#include "fuzzer/races/course.h"
#include "fuzzer/races/reversals.h"

namespace reprise {

/// Searches the orders of tasks with directed switches.
///
/// A run becomes a *base* if it reached new code, or if its reads saw writes that they had not seen
/// before, singly or in that combination. Half of the new test cases repeat a base up to one
/// operation, hold that task there, and run the task whose conflicting operation came later. So one
/// pair is reversed at a time, and a bug that needs three is reached over three bases. Which pair
/// goes next depends on its shape, on whether it promises a new sighting, and on how often its like
/// was tried: of a hundred threads that run the same code, one stands for all at first.
///
/// The others leave a base at random, with many switches at once: see Course.
class Director {
 public:
  /// The run's events must have been logged by task. Returns whether it became a base.
  bool observe(const Testcase& testcase, const Outcome& outcome, Rng& rng);

  bool has_bases() const { return !bases_.empty(); }
  /// There must be a base. It may give a test case twice.
  Testcase next(Rng& rng);

 private:
  struct Base {
    Course course;
    std::vector<Reversal> reversals;
    uint32_t handicap = 0;  ///< The less was new about it, the higher.
    uint32_t uses = 0;

    uint32_t wear() const { return handicap + std::bit_width(uses / 4); }
  };

  bool see(uint64_t hash);
  std::optional<uint32_t> handicap_of(const Conflicts& conflicts, const Outcome& outcome);
  uint32_t rank_of(const Base& base, const Reversal& reversal) const;
  std::optional<Testcase> reverse_best_pair(Rng& rng);
  Base& pick_base(Rng& rng);

  std::vector<Base> bases_;
  std::vector<bool> seen_ = std::vector<bool>(1 << 22);
  AttemptCounts attempts_;
  RecentSet tried_;
  uint64_t turns_ = 0;
};

}  // namespace reprise
