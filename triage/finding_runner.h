#pragma once

#include <chrono>

#include "protocols/models/input_model.h"
#include "triage/minimizer.h"
#include "triage/recheck.h"
#include "triage/stored_finding.h"

namespace reprise {

/// Null for a target whose inputs are plain bytes. May run the guest.
std::unique_ptr<InputModel> input_model_of(const RunnableBuild& build);

/// Runs variants of a finding's test case on its own snapshot, and says which show its fault.
class FindingRunner {
 public:
  /// `build` is of the finding's snapshot. What it refers to outlives this object.
  FindingRunner(const Finding& recorded, const RunnableBuild& build);

  /// As this release names it, so that a finding outlives changes to how faults are named.
  const FaultIdentity& fault() const { return fault_; }

  bool shows_fault(const Testcase& testcase, const Outcome& outcome) const;
  bool reproduces(const Testcase& testcase) const {
    return shows_fault(testcase, build_.executor.run(testcase));
  }

  struct Shrunk {
    Testcase testcase;
    uint64_t runs = 0;
    bool is_finished = true;  ///< Else time ran out.
  };

  /// `testcase` shows the fault. Unless `busy_limit_ns` is 0 it stands in for the timeout, so the
  /// result may be merely slow, and the caller must check it.
  Shrunk shrink(const Testcase& testcase, std::chrono::duration<double> time,
                uint64_t busy_limit_ns = 0) const;

 private:
  RunnableBuild build_;
  FaultIdentity fault_;
};

}  // namespace reprise
