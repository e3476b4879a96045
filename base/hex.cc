#include "base/hex.h"

#include <charconv>

namespace reprise {

std::string to_hex(ByteView bytes) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string digits;
  for (const uint8_t byte : bytes) digits.append({kHexDigits[byte >> 4], kHexDigits[byte & 15]});
  return digits;
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    uint8_t byte = 0;
    std::from_chars(digits.data(), digits.data() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace reprise
