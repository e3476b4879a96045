#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>

namespace reprise {
namespace {

spdlog::logger make_logger() {
  spdlog::logger logger("reprise", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  const char* level = std::getenv("REPRISE_LOG");
  const bool debug = level != nullptr && std::string_view(level) == "debug";
  logger.set_level(debug ? spdlog::level::debug : spdlog::level::info);
  logger.set_pattern(debug ? "%T.%e reprise: %v" : "reprise: %v");
  return logger;
}

}  // namespace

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
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool control = (byte < 0x20 && c != '\n' && c != '\t') || byte == 0x7f;
    safe += control ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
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
