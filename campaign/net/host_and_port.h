#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>

namespace reprise::campaign {

struct HostAndPort {
  std::string host;
  uint16_t port = 0;
};

/// From HOST, HOST:PORT or [IPV6]:PORT.
inline std::optional<HostAndPort> parse_host_and_port(std::string_view text, uint16_t usual_port) {
  uint16_t port = usual_port;
  if (const size_t colon = text.rfind(':');
      colon != std::string_view::npos && !text.ends_with(']')) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, port);
    if (error != std::errc() || stop != end) return std::nullopt;
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty()) return std::nullopt;
  return HostAndPort{std::string(text), port};
}

}  // namespace reprise::campaign
