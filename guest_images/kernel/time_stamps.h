#pragma once

#include <functional>

#include "base/bytes.h"

namespace reprise {

/// Replaces each rdtsc and rdtscp in ring-0 `code`, where they cannot be made to fault, with an
/// instruction of the same length that clears EAX. `start_before(offset)` gives an instruction
/// boundary at or before an offset, from which to decode.
void remove_time_stamps(std::span<uint8_t> code, const std::function<size_t(size_t)>& start_before);

/// The same for a kernel module, whose signature is dropped if anything changed.
Bytes without_time_stamps(Bytes module, const std::string& name);

}  // namespace reprise
