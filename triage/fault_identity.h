#pragma once

#include "model/executor.h"
#include "model/finding.h"
#include "triage/diagnosis.h"

namespace reprise {

/// The diagnosis's summary or, for a busy hang, one that names the loop.
std::string summary_of(const Diagnosis& diagnosis, const FaultIdentity& fault);

/// A run that has a finding.
///
/// Its Diagnosis identifies the fault, except for a busy hang: there the budget ends in whichever
/// function the loop happened to be calling. The loop itself is found by tracing the run again. It
/// is in the outermost function on the stack that still executes near the end of the trace.
class FailingRun {
 public:
  /// Borrows all of its arguments.
  FailingRun(const Testcase& testcase, const Outcome& outcome, Executor& executor,
             Symbolizer& symbolizer);

  const Diagnosis& diagnosis() const { return diagnosis_; }

  /// Never runs the guest. May say no, for a hang, where `shows` says yes.
  bool plainly_shows(const FaultIdentity& fault) const;

  bool shows(const FaultIdentity& fault);

  /// Runs the guest again, once, for a busy hang.
  const FaultIdentity& identity();

 private:
  FaultIdentity identify_loop();

  const Testcase& testcase_;
  const Outcome& outcome_;
  Executor& executor_;
  Symbolizer& symbolizer_;
  Diagnosis diagnosis_;
  std::optional<FaultIdentity> identity_;
};

}  // namespace reprise
