#pragma once

#include "autoharness/analysis/lifecycle.h"

namespace reprise::source {

struct Candidate {
  const facts::Function* function = nullptr;
  Reach reach;
  double score = 0;
  Words reasons;
  /// It changes or searches an object, and does not seem to parse.
  bool is_incidental = false;
};

/// The callable functions that take input and do something with it, best first.
std::vector<Candidate> rank_functions(const Lifecycles& lifecycles);

/// The target's name for a function. It changes only if the function's name does, or if the
/// function gains overloads that take input.
std::string target_name(const Lifecycles& lifecycles, const facts::Function& function);

}  // namespace reprise::source
