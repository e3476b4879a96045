// Picking text apart. Every view that these return is into their argument.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace reprise {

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

std::string_view without_blanks(std::string_view text);

/// The number that `text` starts with, or 0.
uint64_t leading_number(std::string_view text, int base = 10);

/// `text` with each number, decimal or hexadecimal, replaced by "N".
std::string without_numbers(std::string_view text);

inline bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

inline bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

}  // namespace reprise
