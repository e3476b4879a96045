#pragma once

#include "binary/symbolizer.h"
#include "model/outcome.h"

namespace reprise {

struct TaskStack {
  uint32_t tid = 0;
  uint32_t pid = 0;
  std::string name;
  Stack stack;
};

/// What went wrong in a run, and where.
struct Diagnosis {
  Verdict verdict = Verdict::ok;
  std::string kind;     ///< "heap-use-after-free", "segmentation-fault", "invariant", ...
  std::string detail;   ///< What the guest or the engine said about it.
  std::string summary;  ///< One line, safe for a terminal.
  /// Equal for runs that meet the same fault. For a hang see triage/fault_identity.h.
  std::string signature;
  Stack stack;                   ///< Without the runtime's frames at its ends.
  std::vector<TaskStack> tasks;  ///< As Outcome::tasks.
};

/// `outcome.verdict` must not be ok.
Diagnosis diagnose(const Outcome& outcome, Symbolizer& symbolizer);

/// Borrows from `task`.
AddressSpace address_space(const TaskState& task);

/// The whole stack, with the runtime's frames.
Stack unwind_task(const TaskState& task, Symbolizer& symbolizer);

}  // namespace reprise
