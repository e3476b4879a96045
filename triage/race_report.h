#pragma once

#include <array>
#include <optional>

#include "binary/symbolizer.h"

namespace reprise {

struct RacingAccess {
  std::string description;  ///< "write by thread T2", "previous read by goroutine 7"
  Stack stack;              ///< Empty if the detector had forgotten it.
};

/// The two accesses of the last data race in `output`, the later one first. ThreadSanitizer and
/// Go's race detector are one program, and print nearly the same.
std::optional<std::array<RacingAccess, 2>> find_data_race(std::string_view output,
                                                          Symbolizer& symbolizer);

}  // namespace reprise
