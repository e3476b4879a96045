// Numbers and bytes as messages carry them.
#pragma once

#include "base/text.h"

namespace reprise {

std::string hex_byte(char byte);

uint64_t decode_integer(std::string_view bytes, bool big_endian = true);
/// `size` is at most 8.
std::string encode_integer(uint64_t value, size_t size, bool big_endian = true);
std::string encode_varint(uint64_t value);
uint64_t take_varint(std::string_view& rest);

/// Printable ASCII, with \r, \n, \\ and \xNN for the rest.
std::string escaped(std::string_view bytes);
std::string unescaped(std::string_view text);

}  // namespace reprise
