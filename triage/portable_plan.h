#pragma once

#include "model/executor.h"
#include "triage/diagnosis.h"

namespace reprise {

/// A site in terms that outlast a rebuild.
struct SiteName {
  /// For a system call, a tick or a chance, whose numbers never change. 0 for a site in code.
  uint64_t number = 0;
  std::string module;  ///< Without its folder.
  std::string function;
  uint32_t function_line = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t event = 0;    ///< A reprise_event_kind.
  uint32_t ordinal = 0;  ///< Among the sites that agree in all of the above, by first arrival.
};

struct PortableTrigger {
  std::string action;  ///< "switch", or the name of a fault.
  uint64_t value = 0;
  SiteName site;
  uint32_t hit = 1;
  uint16_t task = 0;  ///< These three are as in Switch.
  uint16_t to = 0;
  uint32_t option = 0;
};

/// All of a test case but its input, for use on another build of the target.
struct PortablePlan {
  std::vector<PortableTrigger> triggers;  ///< In the order that they fired.
  std::vector<Priority> priorities;
  uint64_t entropy = 0;
};

/// Whether a switch or a fault stands at an address, which a rebuild may move.
bool depends_on_addresses(const Testcase& testcase);

/// `run` was made from `testcase` with EventDetail::record and RunOptions::moments.
PortablePlan make_portable(const Testcase& testcase, const Outcome& run, Symbolizer& symbolizer);

/// A plan that has been fitted to a build.
class AimedPlan {
 public:
  /// Runs the guest once for each trigger, with those before it in place, to see what it can aim
  /// at. Throws UsageError if the plan has an unknown fault.
  AimedPlan(Bytes input, const PortablePlan& plan, Executor& executor, Symbolizer& symbolizer);

  /// For each trigger that has anywhere to stand, its points with the most alike first.
  const std::vector<std::vector<Point>>& choices() const { return choices_; }

  /// With the first `picks.size()` triggers, each at the choice of that number.
  Testcase testcase(std::span<const size_t> picks) const;
  Testcase best() const { return testcase(std::vector<size_t>(choices_.size())); }

 private:
  Testcase base_;
  std::vector<PortableTrigger> triggers_;
  std::vector<std::vector<Point>> choices_;
};

}  // namespace reprise
