#include "autoharness/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/log.h"

namespace reprise::source {

std::string shell_quoted(std::string_view word) { return "'" + replaced(word, "'", "'\\''") + "'"; }

Words name_words(std::string_view name) {
  const auto is_upper = [&](size_t i) { return name[i] >= 'A' && name[i] <= 'Z'; };
  const auto is_lower = [&](size_t i) {
    return i < name.size() && name[i] >= 'a' && name[i] <= 'z';
  };
  Words words(1);
  for (size_t i = 0; i < name.size(); ++i) {
    const bool is_letter = is_upper(i) || is_lower(i);
    if (!is_letter || (is_upper(i) && i > 0 && (is_lower(i - 1) || is_lower(i + 1)))) {
      words.emplace_back();
    }
    if (is_letter) words.back() += static_cast<char>(std::tolower(name[i]));
  }
  std::erase(words, "");
  return words;
}

bool has_word(std::string_view name, Choices choices) {
  return std::ranges::any_of(name_words(name),
                             [&](const std::string& word) { return is_any_of(word, choices); });
}

std::string safe_name(std::string_view name) {
  constexpr size_t kLongestName = 80;
  std::string safe;
  for (const char c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
      safe += c;
    } else if (!safe.empty() && !safe.ends_with('-')) {
      safe += '-';
    }
  }
  if (safe.ends_with('-')) safe.pop_back();
  return safe.empty() ? "unnamed" : safe.substr(0, kLongestName);
}

std::string first_error(std::string_view output) {
  constexpr size_t kLongestError = 300;
  const Words lines = split(output, "\n");
  const auto line = std::ranges::find_if(lines, [](const std::string& each) {
    return contains(each, "error:") || contains(each, "undefined reference") ||
           contains(each, "Error ") || contains(each, "cannot find");
  });
  if (lines.empty()) return "it printed nothing";
  std::string text = line != lines.end() ? *line : lines.back();
  if (text.ends_with(':') && line != lines.end() && line + 1 != lines.end()) text += line[1];
  return printable(text.substr(0, kLongestError));
}

std::string unescaped(std::string_view literal) {
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kControls = "\a\b\f\n\r\t\v";
  std::string bytes;
  for (size_t i = 0; i < literal.size(); ++i) {
    if (literal[i] != '\\' || i + 1 == literal.size()) {
      bytes += literal[i];
      continue;
    }
    const char c = literal[++i];
    const std::string_view digits = c == 'x' ? literal.substr(i + 1, 2) : literal.substr(i, 3);
    unsigned value = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), value, c == 'x' ? 16 : 8);
    if (error == std::errc()) {
      bytes += static_cast<char>(value);
      i = end - literal.data() - 1;
    } else {
      const size_t letter = kLetters.find(c);
      bytes += letter == std::string_view::npos ? c : kControls[letter];
    }
  }
  return bytes;
}

}  // namespace reprise::source
