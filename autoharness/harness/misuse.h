#pragma once

#include "autoharness/harness/trial.h"

/// Telling a harness that breaks a function's rules from one that has found a bug.
namespace reprise::source {

/// Where harnesses are written, in the repository's copy.
inline constexpr std::string_view kHarnessFolder = ".reprise/harnesses";

/// Inputs that any working harness gets through, followed by some that only a bug would mind.
const Words& probe_inputs();

/// Whether most of the shortest, dullest inputs fail.
bool fails_throughout(const std::vector<TrialFailure>& failures);

/// A fault in the harness's own code, or in memory whose size or origin it guessed.
bool is_harness_fault(const TrialFailure& failure, const std::string& harness_file);

/// An assertion or the like: the way that a library says a rule was broken.
bool is_refusal(const TrialFailure& failure);

bool is_null_access(const TrialFailure& failure);

/// Found by UBSan, and harmless to memory.
bool is_undefined_arithmetic(const TrialFailure& failure);

}  // namespace reprise::source
