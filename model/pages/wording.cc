#include "model/pages/wording.h"

#include <algorithm>
#include <ctime>

#include "base/log.h"

namespace reprise {

constexpr char kUtcFormat[] = "%Y-%m-%dT%H:%M:%SZ";

std::string utc_time(int64_t seconds) {
  const std::time_t time = seconds;
  std::tm parts{};
  ::gmtime_r(&time, &parts);
  char text[64];
  return {text, std::strftime(text, sizeof text, kUtcFormat, &parts)};
}

int64_t seconds_since_1970(const std::string& time) {
  std::tm parts{};
  return ::strptime(time.c_str(), kUtcFormat, &parts) != nullptr ? ::timegm(&parts) : 0;
}

std::string with_commas(uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(uint64_t number, std::string_view one, std::string_view several) {
  if (number == 1) return fmt::format("1 {}", one);
  return with_commas(number) +
         (several.empty() ? fmt::format(" {}s", one) : fmt::format(" {}", several));
}

std::string one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

}  // namespace reprise
