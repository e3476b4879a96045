#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <bit>
#include <cstdlib>

#include "base/debug_log.h"

namespace reprise {
namespace {

spdlog::logger make_logger() {
  spdlog::logger logger("reprise", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  const bool debug = is_debug_log_on();
  logger.set_level(debug ? spdlog::level::debug : spdlog::level::info);
  logger.set_pattern(debug ? "%T.%e reprise: %v" : "reprise: %v");
  return logger;
}

bool is_harmless(char32_t c) {
  const auto within = [c](char32_t low, char32_t high) { return c >= low && c <= high; };
  const bool control = (c < 0x20 && c != '\n' && c != '\t') || within(0x7f, 0x9f);
  const bool changes_layout = within(0x2028, 0x202e) || within(0x2066, 0x2069);
  const bool no_character = within(0xd800, 0xdfff) || within(0xfffe, 0xffff) || c > 0x10ffff;
  return !control && !changes_layout && !no_character;
}

/// The bytes in the first character of `text`; 0 if that is malformed or not harmless.
size_t harmless_character_size(std::string_view text) {
  constexpr char32_t kLeastOfSize[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto first = static_cast<uint8_t>(text[0]);
  const size_t size = std::countl_one(first);
  if (size == 0) return is_harmless(first) ? 1 : 0;
  if (size == 1 || size > 4 || size > text.size()) return 0;
  char32_t c = first & (0x7f >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    c = c << 6 | (next & 0x3f);
  }
  return c >= kLeastOfSize[size] && is_harmless(c) ? size : 0;
}

}  // namespace

bool is_debug_log_on() {
  const char* level = std::getenv("REPRISE_LOG");
  return level != nullptr && std::string_view(level) == "debug";
}

void log_line(LogLevel level, std::string_view line) {
  static spdlog::logger logger = make_logger();
  switch (level) {
    case LogLevel::debug:
      return logger.debug(line);
    case LogLevel::info:
      return logger.info(line);
    case LogLevel::warning:
      return logger.warn("warning: " + std::string(line));
  }
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t size = harmless_character_size(text);
    if (size == 0) safe += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    safe += text.substr(0, size);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return safe;
}

std::string_view last_lines(std::string_view text, size_t count) {
  size_t start = text.ends_with('\n') ? text.size() - 1 : text.size();
  for (; start > 0; --start) {
    if (text[start - 1] == '\n' && --count == 0) break;
  }
  return text.substr(start);
}

}  // namespace reprise
