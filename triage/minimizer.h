#pragma once

#include <functional>

#include "model/outcome.h"
#include "model/testcase.h"

namespace reprise {

/// What one run of a candidate showed.
struct Attempt {
  bool same_fault = false;
  std::vector<Event> events;  ///< If given, they guide the re-aiming of switches and faults.
};

struct MinimizerHooks {
  std::function<Attempt(const Testcase&)> run;
  /// Asked before each run. Once it says no, the best test case so far is the result.
  std::function<bool()> may_continue = [] { return true; };
  /// Smaller variants of a structured input. If given, no bytes are cut from the input blindly.
  std::function<std::vector<Bytes>(ByteView)> reductions;
};

/// Shrinks the faults, the schedule, the entropy and the input of `testcase`, which shows the
/// fault, until no single step keeps the fault.
///
/// A switch or a fault stands at the Nth arrival at a site, and removing anything before it can
/// change N. So a step that loses the fault is tried again with the counts corrected.
Testcase minimize(Testcase testcase, const MinimizerHooks& hooks);

}  // namespace reprise
