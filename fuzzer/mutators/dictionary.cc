#include "fuzzer/mutators/dictionary.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "fuzzer/corpus/seeds.h"

namespace reprise {
namespace {

std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::optional<unsigned> whole_number(std::string_view digits, int base) {
  unsigned value = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value, base);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

Bytes unescape_token(std::string_view text) {
  Bytes token;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      token.push_back(text[i]);
      continue;
    }
    const std::string_view rest = text.substr(i + 1);
    if (rest.starts_with('\\') || rest.starts_with('"')) {
      token.push_back(text[++i]);
      continue;
    }
    const bool is_hex = rest.starts_with('x') && rest.size() >= 3;
    const auto byte = is_hex ? whole_number(rest.substr(1, 2), 16) : std::nullopt;
    if (!byte) throw UsageError(R"(bad escape; write \\, \" or \xNN)");
    token.push_back(*byte);
    i += 3;
  }
  return token;
}

/// `label` is what stands before the opening quote.
unsigned token_level(std::string_view label) {
  if (label.ends_with('=')) label = without_blanks(label.substr(0, label.size() - 1));
  const size_t at = label.find('@');
  if (at == std::string_view::npos) return 0;
  const auto level = whole_number(label.substr(at + 1), 10);
  if (!level) throw UsageError("the level after @ must be a number");
  return *level;
}

}  // namespace

std::vector<Bytes> parse_dictionary(std::string_view text, std::string_view file_name,
                                    unsigned max_level) {
  std::vector<Bytes> tokens;
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t length = std::min(text.find('\n'), text.size());
    const std::string_view line = without_blanks(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
    if (line.empty() || line.starts_with('#')) continue;
    try {
      const size_t open = line.find('"');
      if (!line.ends_with('"') || open == line.size() - 1) {
        throw UsageError(R"(expected "value" or name="value")");
      }
      const unsigned level = token_level(without_blanks(line.substr(0, open)));
      Bytes token = unescape_token(line.substr(open + 1, line.size() - open - 2));
      if (level <= max_level && !token.empty()) tokens.push_back(std::move(token));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}:{}: {}", file_name, number, error.what()));
    }
  }
  return tokens;
}

std::vector<Bytes> load_dictionary(const std::string& argument) {
  std::error_code ignored;
  if (fs::is_directory(argument, ignored)) {
    std::vector<Bytes> tokens;
    for (const fs::path& file : list_input_files(argument)) tokens.push_back(read_file(file));
    std::erase(tokens, Bytes{});
    return tokens;
  }
  const size_t at = argument.rfind('@');
  const bool may_have_level = at != std::string::npos && !fs::exists(argument, ignored);
  const auto level = may_have_level ? whole_number(argument.substr(at + 1), 10) : std::nullopt;
  const std::string file = level ? argument.substr(0, at) : argument;
  return parse_dictionary(read_text_file(file), file, level.value_or(0));
}

}  // namespace reprise
