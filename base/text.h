// Text, and bytes held in strings, for the host and the guest. Every view that these return is into
// their argument. The take functions remove what they return from the front of `rest`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reprise {

using Words = std::vector<std::string>;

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

/// The pieces between any of `separators`, without empty ones.
Words split(std::string_view text, std::string_view separators);
std::string join(const Words& words, std::string_view separator);

/// Without the byte-order mark that some editors start a file with.
std::string_view without_bom(std::string_view text);

/// The pieces of `text` between separators. Nothing after a last separator is no piece.
std::vector<std::string_view> split_text(std::string_view text, char separator);

inline std::vector<std::string_view> split_lines(std::string_view text) {
  return split_text(text, '\n');
}

/// What follows the first `marker`; empty if there is none.
std::string_view text_after(std::string_view text, std::string_view marker);

/// What precedes the first `marker`; all of `text` if there is none.
inline std::string_view text_before(std::string_view text, std::string_view marker) {
  return text.substr(0, text.find(marker));
}

/// From the last `marker` to the end; empty if there is none.
inline std::string_view text_from_last(std::string_view text, std::string_view marker) {
  return text.substr(std::min(text.rfind(marker), text.size()));
}

/// The number that `text` starts with, or 0.
uint64_t leading_number(std::string_view text, int base = 10);

/// `text` with each number, decimal or hexadecimal, replaced by "N".
std::string without_numbers(std::string_view text);

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

inline bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

}  // namespace reprise
