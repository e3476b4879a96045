#include "fuzzer/mutators/dictionary.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/user_file.h"
#include "fuzzer/corpus/seeds.h"

namespace reprise {
namespace {

constexpr FileLimit kDictionaryLimit{"a dictionary", 16};

/// A comment may follow the value after a blank. libFuzzer takes bare quotes inside a value, so
/// what ends the line with a quote that has no partner is the rest of the value.
std::string_view without_comment(std::string_view line) {
  for (size_t i = std::min(line.find('"'), line.size()) + 1; i < line.size(); ++i) {
    if (line[i] == '\\') {
      ++i;
    } else if (line[i] == '"') {
      std::string_view rest = line.substr(i + 1);
      const bool has_hash = !take_while(rest, kSpace).empty() && rest.starts_with('#');
      if (has_hash && (!rest.ends_with('"') || std::ranges::count(rest, '"') % 2 == 0)) {
        return line.substr(0, i + 1);
      }
      if (has_hash) break;
    }
  }
  return line;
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
    const auto byte = is_hex ? to_number(rest.substr(1, 2), 16) : std::nullopt;
    if (!byte) throw UsageError(R"(bad escape; write \\, \" or \xNN)");
    token.push_back(*byte);
    i += 3;
  }
  return token;
}

/// `label` is what stands before the opening quote.
uint64_t token_level(std::string_view label) {
  if (label.ends_with('=')) label = trimmed(label.substr(0, label.size() - 1));
  const size_t at = label.find('@');
  if (at == std::string_view::npos) return 0;
  const auto level = to_number(label.substr(at + 1), 10);
  if (!level) throw UsageError("the level after @ must be a number");
  return *level;
}

std::vector<Bytes> tokens_in_folder(const fs::path& folder) {
  std::vector<Bytes> tokens;
  uint64_t bytes = 0;
  for (const fs::path& file : list_input_files(folder)) {
    bytes += tokens.emplace_back(read_user_file(file, kDictionaryLimit)).size();
    if (bytes > kDictionaryLimit.max_mib << 20) {
      throw UsageError(fmt::format("{}: holds more than {} MiB, the limit for a dictionary",
                                   folder.native(), kDictionaryLimit.max_mib));
    }
  }
  std::erase(tokens, Bytes{});
  return tokens;
}

}  // namespace

std::vector<Bytes> parse_dictionary(std::string_view text, std::string_view file_name,
                                    unsigned max_level) {
  std::vector<Bytes> tokens;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = without_comment(trimmed(take_line(text)));
    if (line.empty() || line.starts_with('#')) continue;
    try {
      const size_t open = line.find('"');
      if (!line.ends_with('"') || open == line.size() - 1) {
        throw UsageError(R"(expected "value" or name="value")");
      }
      const uint64_t level = token_level(trimmed(line.substr(0, open)));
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
  if (fs::is_directory(argument, ignored)) return tokens_in_folder(argument);
  const size_t at = argument.rfind('@');
  const bool may_have_level = at != std::string::npos && !fs::exists(argument, ignored);
  const auto level = may_have_level ? to_number(argument.substr(at + 1), 10) : std::nullopt;
  const std::string file = level ? argument.substr(0, at) : argument;
  return parse_dictionary(read_user_text(file, kDictionaryLimit), file, level.value_or(0));
}

}  // namespace reprise
