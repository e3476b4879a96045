#pragma once

#include "fuzzer/feedback/interleavings.h"
#include "fuzzer/schedules/plan_mutator.h"

namespace reprise {

/// Test cases that reached a new interleaving: stepping stones to bugs that need
/// several switches. A server has endless interleavings, so these stay out of the corpus, and the
/// most worn gives way when the pool is full.
class SchedulePool {
 public:
  void add(PlanMutator mutator, Interleavings::Novelty novelty);

  bool empty() const { return members_.empty(); }

  /// Favours members with few triggers that have had few runs, and charges `runs` to the one
  /// picked. The reference lasts until the next `add`.
  PlanMutator& pick(size_t runs, Rng& rng);

 private:
  struct Member {
    PlanMutator mutator;
    uint64_t handicap = 1;
    uint64_t runs = 0;

    uint64_t wear() const { return (runs + 16) * handicap; }
  };

  std::vector<Member> members_;
};

}  // namespace reprise
