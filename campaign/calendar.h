#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace reprise::campaign {

/// A time of day in UTC, on every day or on one of the week.
struct Recurrence {
  int minute_of_day = 0;
  std::optional<int> weekday;  ///< 0 is Monday.

  /// In seconds since 1970: the last time at or before `now`, and the first after it.
  int64_t latest(int64_t now) const;
  int64_t next(int64_t now) const;
};

/// From "90s", "30m", "1.5h", "2d" or "1h30m".
std::optional<double> parse_duration(std::string_view text);

/// From "02:30".
std::optional<int> parse_minute_of_day(std::string_view text);

/// As "45 s", "12 min" or "3.5 h".
std::string duration_text(double seconds);

}  // namespace reprise::campaign
