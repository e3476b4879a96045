#pragma once

#include "triage/diagnosis.h"

namespace reprise {

struct ListedInstruction {
  std::string address;  ///< In hexadecimal, as its module's file has it.
  std::string text;
  bool at_fault = false;
};

/// The instructions around the one that faulted. If the target ended itself, as after a sanitizer's
/// report, that is the last call in its own code. Empty if the code is not to be had.
std::vector<ListedInstruction> faulting_instructions(const Diagnosis& diagnosis,
                                                     const Outcome& outcome,
                                                     Symbolizer& symbolizer);

enum class BadAccess { unknown, null, read, write, jump };

/// What the instruction behind a SIGSEGV or a SIGBUS was doing.
BadAccess access_at_fault(const Outcome& outcome, Symbolizer& symbolizer);

}  // namespace reprise
