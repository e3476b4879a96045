#pragma once

#include "base/bytes.h"

namespace reprise {

/// The deterministic mutator. At each offset in turn, starting from `focus`, it flips each bit,
/// adds and subtracts small numbers, writes boundary values and places each dictionary token.
/// Before all that, it writes each of `words` at the first 128 such offsets, the end among them.
///
/// Applies step number `step` to `data`, or returns false if the sweep has fewer steps.
bool apply_sweep_step(Bytes& data, size_t focus, std::span<const Bytes> words,
                      std::span<const Bytes> dictionary, size_t step);

}  // namespace reprise
