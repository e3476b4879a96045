#include "protocols/encoding.h"

namespace reprise {

std::string hex_byte(char byte) {
  constexpr std::string_view kHex = "0123456789abcdef";
  return {kHex[byte >> 4 & 15], kHex[byte & 15]};
}

uint64_t decode_integer(std::string_view bytes, bool big_endian) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

std::string encode_integer(uint64_t value, size_t size, bool big_endian) {
  std::string out(size, '\0');
  for (size_t i = 0; i < size; ++i) {
    out[big_endian ? size - 1 - i : i] = static_cast<char>(value >> 8 * i);
  }
  return out;
}

std::string encode_varint(uint64_t value) {
  std::string out;
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  return out + static_cast<char>(value);
}

uint64_t take_varint(std::string_view& rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const uint8_t byte = take(rest, 1)[0];
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

std::string escaped(std::string_view bytes) {
  std::string out;
  for (const char c : bytes) {
    if (c == '\r' || c == '\n' || c == '\\') {
      out += {'\\', c == '\r' ? 'r' : c == '\n' ? 'n' : c};
    } else if (c < ' ' || c > '~') {
      out += "\\x" + hex_byte(c);
    } else {
      out += c;
    }
  }
  return out;
}

std::string unescaped(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    if (consume(text, "\\r")) {
      out += '\r';
    } else if (consume(text, "\\n")) {
      out += '\n';
    } else if (consume(text, "\\\\")) {
      out += '\\';
    } else if (consume(text, "\\x")) {
      out += static_cast<char>(to_number(take(text, 2), 16).value_or('?'));
    } else {
      out += take(text, 1);
    }
  }
  return out;
}

}  // namespace reprise
