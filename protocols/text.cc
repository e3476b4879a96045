#include "protocols/text.h"

#include <charconv>

namespace reprise {

std::string_view take(std::string_view& rest, size_t count) {
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return taken;
}

std::string_view take_while(std::string_view& rest, std::string_view characters) {
  return take(rest, rest.find_first_not_of(characters));
}

std::string_view take_until(std::string_view& rest, std::string_view delimiter) {
  const std::string_view taken = take(rest, rest.find(delimiter));
  take(rest, delimiter.size());
  return taken;
}

std::string_view take_line(std::string_view& rest) {
  const size_t newline = rest.find('\n');
  return take(rest, newline == kNowhere ? kNowhere : newline + 1);
}

bool consume(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

std::string_view trimmed(std::string_view text) {
  take_while(text, kSpace);
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lowered(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return out;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  while (contains(text, from)) out.append(take_until(text, from)).append(to);
  return out.append(text);
}

void replace_part(std::string& text, std::string_view part, std::string_view replacement) {
  text.replace(part.data() - text.data(), part.size(), replacement);
}

std::optional<uint64_t> to_number(std::string_view text, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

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
