#include "binary/frame.h"

#include <fmt/core.h>

namespace reprise {
namespace {

std::string_view last_component(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string in_function(const Frame& frame, const std::string& location) {
  return frame.function.empty() ? location : frame.function + " at " + location;
}

}  // namespace

std::string short_location(const Frame& frame) {
  if (frame.line != 0) return fmt::format("{}:{}", last_component(frame.file), frame.line);
  if (frame.module.empty()) return fmt::format("{:#x}", frame.address);
  return fmt::format("{}+{:#x}", last_component(frame.module), frame.address);
}

std::string describe(const Frame& frame) {
  if (frame.line == 0) return describe_briefly(frame);
  return in_function(frame, fmt::format("{}:{}", frame.file, frame.line));
}

std::string describe_briefly(const Frame& frame) {
  return in_function(frame, short_location(frame));
}

}  // namespace reprise
