#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kit {

using Words = std::vector<std::string>;

__attribute__((format(printf, 1, 2))) std::string format(const char* pattern, ...);

/// Leaves out empty pieces.
Words split(std::string_view text, char separator = ' ');

bool contains(std::string_view text, std::string_view part);
std::string hex(std::string_view bytes);
std::string from_hex(std::string_view digits);

/// The bytes that a word of a script stands for: `\xNN` is a byte, `\\` a backslash, `\e` nothing,
/// and `\{N}` makes N copies of the byte before it.
std::string unescape(std::string_view word);

/// Empty if the file cannot be read.
std::string read_file(const std::string& path);

/// Readers see the old file or the whole new one. Meanwhile its folder has a file ".partial".
bool write_file(const std::string& path, std::string_view contents);

}  // namespace kit
