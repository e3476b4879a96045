// A client of collectd's unixsock plug-in, at the socket that --collectd names.
#pragma once

#include "kit.h"

namespace collectd {

/// Sends one line. Returns the lines that follow the status, and nothing for an error.
inline kit::Words command(const std::string& line) {
  static kit::Stream stream("collectd");
  stream.send(line + '\n');
  const std::string status = stream.read_line();
  kit::Words lines;
  for (int64_t left = strtol(status.c_str(), nullptr, 10); left > 0 && stream.is_open(); --left) {
    lines.push_back(stream.read_line());
  }
  kit::note(line + ": " + (lines.empty() ? status : lines[0]));
  return lines;
}

/// Returns once the value has been through collectd's queue, its cache and its thresholds.
inline void put(const std::string& identifier, int64_t time_s, const std::string& value) {
  constexpr int64_t kEpochS = 1'735'689'600;
  constexpr unsigned kQuietMs = 200;
  command(kit::format("PUTVAL %s %ld:%s", identifier.c_str(), kEpochS + time_s, value.c_str()));
  reprise_wait_idle(kQuietMs);
}

}  // namespace collectd
