#pragma once

#include "fuzzer/races/conflicts.h"

namespace reprise {

/// The course that a run took, in bounded memory: enough to repeat it up to any point, and to leave
/// it there at random.
class Course {
 public:
  Course(Testcase testcase, std::span<const Event> events, const Conflicts& conflicts, Rng& rng);

  /// The test case with only the switches that fired before the event `order`.
  Testcase up_to(uint32_t order) const;
  size_t switches_before(uint32_t order) const;
  /// A hash of the sites of those switches.
  uint64_t path_to(uint32_t order) const { return paths_[switches_before(order)]; }

  bool has_contention() const { return !contended_.empty(); }
  bool has_choices() const { return !choices_.empty(); }

  /// Interleaves a few tasks at random. Each gets the same number of switches, however many
  /// operations it has, so that short tasks meet every part of long ones.
  Testcase scramble(Rng& rng) const;
  /// Stops every task that comes to one of a few points, or that takes a second lock, so that all
  /// are there at once. A ring of locks needs that, however long it is.
  Testcase gather(Rng& rng) const;
  /// Takes another option at one choice, and maybe the same at the next few of its site. First,
  /// each site takes each of its options every time.
  Testcase choose_otherwise(AttemptCounts& attempts, Rng& rng) const;

 private:
  struct Stop {
    Point at;
    uint32_t order = 0;
    uint16_t task = 0;
    uint32_t object = 0;
    uint64_t value = 0;      ///< For a choice, the event's. Else the first site of its task.
    bool is_nested = false;  ///< It takes a lock while it holds another.
  };

  /// Tasks that use the object of `anchor`, or if `any_object` others too; unlike ones first.
  std::vector<uint16_t> pick_tasks(const Stop& anchor, bool any_object, Rng& rng) const;

  Testcase with_streak(const Stop& first, uint32_t option, size_t length) const;

  Testcase testcase_;
  std::vector<uint32_t> fired_at_;  ///< For each switch; ascending.
  std::vector<uint64_t> paths_ = {0};
  std::vector<Stop> contended_;
  std::vector<Stop> choices_;
};

}  // namespace reprise
