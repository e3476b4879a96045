#pragma once

#include <fmt/core.h>

#include <string>

namespace reprise {

/// Messages for people. They go to standard error, so standard output stays machine-readable.
/// Debug messages show when REPRISE_LOG=debug.
enum class LogLevel { debug, info, warning };
void log_line(LogLevel level, std::string_view line);

template <typename... Args>
void log_debug(fmt::format_string<Args...> format, Args&&... args) {
  log_line(LogLevel::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void log_info(fmt::format_string<Args...> format, Args&&... args) {
  log_line(LogLevel::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void log_warning(fmt::format_string<Args...> format, Args&&... args) {
  log_line(LogLevel::warning, fmt::format(format, std::forward<Args>(args)...));
}

/// Guest text made safe to show: broken UTF-8, and controls but newline and tab, become \xNN.
std::string printable(std::string_view text);

/// The last `count` lines of `text`.
std::string_view last_lines(std::string_view text, size_t count);

}  // namespace reprise
