#include "guest_images/manifest/libfuzzer_options.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/user_file.h"

namespace reprise {
namespace {

constexpr FileLimit kOptionsFileLimit{"an .options file", 1};

void add_sanitizer_option(const std::string& variable, std::string_view name,
                          std::string_view value, Manifest& manifest) {
  // It is the default, and naming it would ask for a check after every run.
  if (name == "detect_leaks" && is_any_of(value, {"1", "true", "yes"})) return;
  std::string& options = manifest.harness.environment[variable];
  options += fmt::format("{}{}={}", options.empty() ? "" : ":", name, value);
}

void apply_options_line(std::string_view section, std::string_view line, const fs::path& folder,
                        Manifest& manifest) {
  const size_t sign = line.find_first_of("=:");
  if (sign == kNowhere) throw UsageError("expected `name = value` or `[section]`");
  const std::string_view name = trimmed(line.substr(0, sign));
  const std::string_view value = trimmed(line.substr(sign + 1));
  if (section == "libfuzzer" && name == "dict") {
    manifest.dictionaries.push_back(folder / value);
  } else if (section == "libfuzzer" && is_libfuzzer_target_option(name)) {
    apply_libfuzzer_option(name, value, manifest);
  } else if (section == "env") {
    manifest.harness.environment[std::string(name)] = value;
  } else if (is_any_of(section, {"asan", "lsan", "msan", "tsan", "ubsan"})) {
    std::string variable = std::string(section) + "_options";
    for (char& letter : variable) letter = static_cast<char>(std::toupper(letter));
    add_sanitizer_option(variable, name, value, manifest);
  }
}

}  // namespace

bool is_libfuzzer_target_option(std::string_view name) {
  return is_any_of(name, {"max_len", "timeout", "only_ascii", "detect_leaks", "rss_limit_mb",
                          "malloc_limit_mb"});
}

void apply_libfuzzer_option(std::string_view name, std::string_view value, Manifest& manifest) {
  constexpr uint64_t kLongestTimeoutS = 3600;
  constexpr uint64_t kSystemMib = 256;
  constexpr uint64_t kMostMemoryMib = 8192;
  const std::optional<uint64_t> number = to_number(value);
  if (!number) {
    throw UsageError(fmt::format("{} must be a whole number, not `{}`", name, printable(value)));
  }
  // For each of libFuzzer's limits, 0 means that there is none.
  const auto at_most = [&](uint64_t most) { return *number == 0 ? most : std::min(*number, most); };
  TargetSettings& settings = manifest.settings;
  if (name == "max_len") {
    settings.max_input_bytes = at_most(REPRISE_MAX_INPUT_BYTES);
  } else if (name == "timeout") {
    settings.timeout_ns = at_most(kLongestTimeoutS) * 1'000'000'000;
  } else if (name == "only_ascii") {
    settings.only_ascii = *number != 0;
  } else if (name == "detect_leaks") {
    add_sanitizer_option("ASAN_OPTIONS", name, *number != 0 ? "1" : "0", manifest);
  } else if (name == "rss_limit_mb") {
    settings.memory_mib = at_most(kMostMemoryMib - kSystemMib) + kSystemMib;
  } else {
    add_sanitizer_option("ASAN_OPTIONS", "max_allocation_size_mb", value, manifest);
  }
}

void apply_options_file(const fs::path& program, Manifest& manifest) {
  const fs::path file = program.string() + ".options";
  std::error_code absent;
  if (!fs::exists(file, absent)) return;
  const std::string text = read_user_text(file, kOptionsFileLimit);
  std::string section;
  size_t number = 0;
  for (std::string_view line : split_lines(text)) {
    ++number;
    line = trimmed(line);
    if (line.empty() || starts_with_any(line, {"#", ";"})) continue;
    if (consume(line, "[")) {
      section = lowered(trimmed(text_before(line, "]")));
      continue;
    }
    try {
      apply_options_line(section, line, file.parent_path(), manifest);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}:{}: {}", file.native(), number, error.what()));
    }
  }
}

}  // namespace reprise
