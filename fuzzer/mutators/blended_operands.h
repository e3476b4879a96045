#pragma once

#include "fuzzer/mutators/operands.h"

namespace reprise {

/// Compilers turn `stored == ~crc` into `(stored ^ crc) == ~0`, and some formats want a sum that
/// includes the stored word to be 0. Then no operand stands in the input, but a field there is off
/// by exactly the difference between the two.
///
/// If `comparison` looks like that, appends an edit for each likely field and returns true.
bool find_blended_replacements(const Comparison& comparison, ByteView input, size_t focus,
                               std::vector<Replacement>& replacements);

}  // namespace reprise
