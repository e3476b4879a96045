#pragma once

#include <string>

#include "base/bytes.h"

namespace reprise {

/// Two lower-case digits for each byte.
std::string to_hex(ByteView bytes);

/// The inverse. What is no digit counts as 0, and an odd one at the end is dropped.
std::string from_hex(std::string_view digits);

}  // namespace reprise
