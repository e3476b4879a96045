#include "campaign/calendar.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <ctime>

namespace reprise::campaign {
namespace {

constexpr int64_t kDaySeconds = 86400;
constexpr int64_t kFirstMonday = 4 * kDaySeconds;

int64_t period_of(const Recurrence& recurrence) {
  return recurrence.weekday ? 7 * kDaySeconds : kDaySeconds;
}

}  // namespace

int64_t Recurrence::latest(int64_t now) const {
  const int64_t first = kFirstMonday + weekday.value_or(0) * kDaySeconds + minute_of_day * 60;
  return now - (now - first) % period_of(*this);
}

int64_t Recurrence::next(int64_t now) const { return latest(now) + period_of(*this); }

std::optional<double> parse_duration(std::string_view text) {
  constexpr std::string_view kUnits = "smhd";
  constexpr double kUnitSeconds[] = {1, 60, 3600, kDaySeconds};
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  const char* end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    double count = 0;
    const auto [unit, error] = std::from_chars(at, end, count, std::chars_format::fixed);
    if (error != std::errc() || unit == end || count < 0 || !std::isfinite(count))
      return std::nullopt;
    const size_t index = kUnits.find(*unit);
    if (index == std::string_view::npos) return std::nullopt;
    seconds += count * kUnitSeconds[index];
    at = unit + 1;
  }
  return seconds;
}

std::optional<int> parse_minute_of_day(std::string_view text) {
  const char* end = text.data() + text.size();
  unsigned hour = 0;
  unsigned minute = 0;
  const auto [colon, error] = std::from_chars(text.data(), end, hour);
  if (error != std::errc() || end - colon != 3 || *colon != ':') return std::nullopt;
  if (std::from_chars(colon + 1, end, minute).ptr != end || hour > 23 || minute > 59)
    return std::nullopt;
  return hour * 60 + minute;
}

std::string duration_text(double seconds) {
  if (seconds < 180) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace reprise::campaign
