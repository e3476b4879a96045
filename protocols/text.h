// Scanning for messages, which are bytes held in strings. The take functions remove what they
// return from the front of `rest`, and stop at its end.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace reprise {

inline constexpr size_t kNowhere = std::string_view::npos;
inline constexpr std::string_view kSpace = " \t\r\n";
inline constexpr std::string_view kDigits = "0123456789";

std::string_view take(std::string_view& rest, size_t count);
std::string_view take_while(std::string_view& rest, std::string_view characters);
/// Also removes the delimiter.
std::string_view take_until(std::string_view& rest, std::string_view delimiter);
/// With its newline.
std::string_view take_line(std::string_view& rest);
/// Removes `prefix` if it is there.
bool consume(std::string_view& rest, std::string_view prefix);

bool contains(std::string_view text, std::string_view part);
std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
/// Replaces `part`, a view into `text`.
void replace_part(std::string& text, std::string_view part, std::string_view replacement);

/// Nothing unless all of `text` is digits.
std::optional<uint64_t> to_number(std::string_view text, int base = 10);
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
