#pragma once

#include "autoharness/analysis/lifecycle.h"

namespace reprise::source {

/// Ways to write a harness that keeps rules which types do not show.
enum Caution : unsigned {
  kTerminated = 1 << 0,    ///< A NUL follows each buffer.
  kNoNulls = 1 << 1,       ///< No optional output is left out.
  kNoConsumers = 1 << 2,   ///< Nothing is done with the result.
  kNoCleanUp = 1 << 3,     ///< Nothing is freed.
  kOneValue = 1 << 4,      ///< Each number has its safest value, and each output is large.
  kNonZero = 1 << 5,       ///< No number is zero.
  kRoomy = 1 << 6,         ///< A pointer to a result points to many.
  kNotEmpty = 1 << 7,      ///< An empty input is skipped.
  kUnitIncludes = 1 << 8,  ///< It includes what the function's own file does.
};

/// What a harness with these cautions does, as a phrase.
std::string describe_cautions(unsigned cautions);

struct Draft {
  std::string text;      ///< Empty if none can be written.
  std::string obstacle;  ///< Why not.
};

/// Writes a libFuzzer-style harness for a function from its types, in the language of its unit. It
/// includes files by their paths in the repository.
Draft write_harness(const Lifecycles& lifecycles, const facts::Function& function,
                    unsigned cautions);

}  // namespace reprise::source
