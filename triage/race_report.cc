#include "triage/race_report.h"

#include "base/text.h"
#include "triage/sanitizer_report.h"

namespace reprise {
namespace {

/// Each frame is two lines: "  main.f()" and "      /src/t.go:12 +0x1d".
Stack racing_go_stack(std::string_view frames) {
  const std::vector<std::string_view> lines = split_lines(frames);
  Stack stack;
  for (size_t at = 0; at + 1 < lines.size(); at += 2) {
    const std::string_view function = trimmed(lines[at]);
    const std::string_view place = text_before(trimmed(lines[at + 1]), " +0x");
    const size_t colon = place.rfind(':');
    if (colon == kNowhere) break;
    stack.push_back({.function = std::string(function.substr(0, function.rfind('('))),
                     .file = std::string(place.substr(0, colon)),
                     .line = static_cast<uint32_t>(leading_number(place.substr(colon + 1)))});
  }
  return stack;
}

/// From "Previous write of size 4 at 0x7f by thread T1 (mutexes: write M0):".
std::string description_of_access(std::string_view heading) {
  const std::string_view verb = text_before(text_before(trimmed(heading), " at "), " of ");
  const std::string_view task = text_before(text_before(text_after(heading, " by "), " ("), ":");
  return lowered(verb) + " by " + std::string(task);
}

}  // namespace

std::optional<std::array<RacingAccess, 2>> find_data_race(std::string_view output,
                                                          Symbolizer& symbolizer) {
  const std::string_view of_go = text_from_last(output, "WARNING: DATA RACE\n");
  std::string_view rest =
      of_go.empty() ? text_from_last(output, "WARNING: ThreadSanitizer: data race") : of_go;
  rest = text_after(rest, "\n");
  std::array<RacingAccess, 2> accesses;
  for (RacingAccess& access : accesses) {
    const std::string_view heading = text_before(rest, "\n");
    if (!contains(heading, " by ")) return std::nullopt;
    const std::string_view frames = text_after(text_before(rest, "\n\n"), "\n");
    access = {description_of_access(heading),
              of_go.empty() ? first_printed_stack(frames, symbolizer) : racing_go_stack(frames)};
    rest = text_after(rest, "\n\n");
  }
  return accesses;
}

}  // namespace reprise
