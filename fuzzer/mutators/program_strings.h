#pragma once

#include "base/bytes.h"

namespace reprise {

/// The C strings in a program's constant data that could be keywords of its input: short,
/// printable, and neither sentences nor formats. They point into `data`.
std::vector<ByteView> keyword_strings_in(ByteView data);

}  // namespace reprise
