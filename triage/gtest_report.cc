#include "triage/gtest_report.h"

#include "base/text.h"

namespace reprise {
namespace {

constexpr size_t kMostGtestLines = 6;

/// "Suite.Test" of "[  FAILED  ] Suite.Test, where GetParam() = 3 (2 ms)"; else empty.
std::string_view failed_gtest(std::string_view line) {
  const std::string_view rest = text_after(line, "[  FAILED  ] ");
  const std::string_view name = rest.substr(0, rest.find_first_of(" ,"));
  return contains(name, ".") ? name : "";
}

}  // namespace

std::optional<PrintedReport> find_gtest_failure(std::string_view output) {
  const std::vector<std::string_view> lines = split_lines(output);
  const auto verdict =
      std::ranges::find_if(lines, [](auto line) { return !failed_gtest(line).empty(); });
  if (verdict == lines.end()) return std::nullopt;
  PrintedReport report{"test-failure", "", {{.function = std::string(failed_gtest(*verdict))}}};

  const auto is_failure = [](std::string_view line) { return line.ends_with(": Failure"); };
  auto start = verdict;
  while (start != lines.begin() && !start->starts_with("[ RUN ")) --start;
  const auto check = std::find_if(start, verdict, is_failure);
  if (check == verdict) return report;
  const std::string_view place = check->substr(0, check->rfind(':'));
  if (const size_t colon = place.rfind(':'); colon != kNowhere) {
    report.stack[0].file = place.substr(0, colon);
    report.stack[0].line = static_cast<uint32_t>(leading_number(place.substr(colon + 1)));
  }
  for (auto line = check + 1; line != verdict && !is_failure(*line); ++line) {
    if (line->empty() || line - check > static_cast<ptrdiff_t>(kMostGtestLines)) break;
    report.headline.append(report.headline.empty() ? "" : " ").append(trimmed(*line));
  }
  return report;
}

}  // namespace reprise
