#pragma once

#include <memory>
#include <unordered_map>

#include "base/rng.h"
#include "fuzzer/feedback/sketches.h"
#include "model/outcome.h"
#include "model/target_settings.h"
#include "model/testcase.h"

namespace reprise {

/// Spreads faults and switches evenly over the situations that runs meet, in bounded memory.
///
/// A PlanMutator works on one corpus entry, and most entries of a service repeat the same few
/// calls. The survey sees every run. It keeps the latest test case for each situation, and hands
/// out those that were tried least, so a rare one gets its turn at once, and later again with other
/// inputs.
class Survey {
 public:
  /// Takes a run that passed.
  void observe(const Testcase& testcase, const Outcome& outcome, const TargetSettings& settings,
               Rng& rng);

  /// A test case with one more fault. Its situation is an operation and the edges just before it.
  std::optional<Testcase> next_fault(const TargetSettings& settings, Rng& rng);

  /// A test case with one more switch. Its situation is an operation on a lock, and the path of the
  /// task that ran next and used that lock: such a task was probably waiting its turn already.
  std::optional<Testcase> next_switch(Rng& rng);

 private:
  struct Lead {
    uint64_t situation = 0;
    uint64_t family = 0;  ///< Situations that are alike share their attempts in part.
    Point at;
    std::shared_ptr<const Testcase> testcase;
  };

  class Leads {
   public:
    void add(Lead lead, Rng& rng);
    std::optional<Lead> take_freshest(Rng& rng);

   private:
    Lead remove(size_t index);

    std::vector<Lead> leads_;
    std::unordered_map<uint64_t, size_t> index_by_situation_;
    AttemptCounts attempts_;
  };

  Leads faults_;
  Leads switches_;
};

}  // namespace reprise
