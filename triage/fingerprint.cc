#include "triage/fingerprint.h"

#include <cctype>

#include "base/log.h"
#include "base/text.h"
#include "triage/blame.h"
#include "triage/classification.h"
#include "triage/fault_site.h"
#include "triage/source_text.h"

namespace reprise {
namespace {

constexpr std::string_view kCauseMark = "|cause: ";

bool has_digit_at(std::string_view text, size_t index) {
  return index < text.size() && std::isdigit(static_cast<unsigned char>(text[index])) != 0;
}

/// Drops each number that follows `mark`, and the mark.
std::string without_numbers_after(char mark, std::string_view text) {
  std::string kept;
  for (size_t i = 0; i < text.size();) {
    if (text[i] != mark || !has_digit_at(text, i + 1)) {
      kept += text[i++];
    } else {
      i = text.find_first_not_of("0123456789abcdefx", i + 1);
    }
  }
  return kept;
}

/// Turns "parse at parse.c:40" into "parse+12", for any line of the frame's function.
void count_from_function(const Frame& frame, std::string& signature) {
  if (frame.function_line == 0) return;
  const std::string place =
      fmt::format("{} at {}:", frame.function, fs::path(frame.file).filename().native());
  for (size_t at = 0; (at = signature.find(place, at)) != std::string::npos; ++at) {
    const uint64_t line = leading_number(std::string_view(signature).substr(at + place.size()));
    const bool is_whole_name = at > 0 && (signature[at - 1] == '|' || signature[at - 1] == ' ');
    if (!is_whole_name || line < frame.function_line) continue;
    signature.replace(at, place.size() + std::to_string(line).size(),
                      fmt::format("{}+{}", frame.function, line - frame.function_line));
  }
}

std::string without_lines(std::string_view text) {
  return without_numbers_after('+', without_numbers_after(':', text));
}

std::string with_plain_kind(std::string_view text) {
  if (!is_bad_access(text_before(text, "|"))) return std::string(text);
  return fmt::format("bad-access|{}", text_after(text, "|"));
}

}  // namespace

Fingerprint fingerprint_of(const Diagnosis& diagnosis, const FaultIdentity& identity) {
  std::string text = identity.signature;
  for (const Frame& frame : diagnosis.stack) count_from_function(frame, text);
  for (const TaskStack& task : diagnosis.tasks) {
    for (const Frame& frame : task.stack) count_from_function(frame, text);
  }
  // A message may repeat the line. Where no function is known, the line is all there is to go by.
  Fingerprint fingerprint{
      printable(text == identity.signature ? text : without_numbers_after(':', text))};
  if (!identity.cause.empty())
    fingerprint.text.append(kCauseMark).append(printable(identity.cause));
  // A deadlock has several sites, and a loop is stopped on any of its lines.
  if (const Stack site = fault_site(diagnosis.stack);
      !site.empty() && diagnosis.verdict != Verdict::deadlock && identity.loop.empty()) {
    for (const SourceLine& line : source_around(site.back(), 0)) {
      fingerprint.source_line = trimmed(line.text);
    }
  }
  return fingerprint;
}

Likeness likeness(const Fingerprint& first, const Fingerprint& second) {
  // One without a cause is like any: it is from a run that was not looked into.
  const std::string_view cause = text_after(first.text, kCauseMark);
  const std::string_view other_cause = text_after(second.text, kCauseMark);
  if (!cause.empty() && !other_cause.empty() && !is_same_cause(cause, other_cause))
    return Likeness::none;
  const std::string one = with_plain_kind(text_before(first.text, kCauseMark));
  const std::string other = with_plain_kind(text_before(second.text, kCauseMark));
  if (one == other) return Likeness::same;
  if (without_lines(one) != without_lines(other)) return Likeness::none;
  const bool known_to_differ = !first.source_line.empty() && !second.source_line.empty() &&
                               first.source_line != second.source_line;
  return known_to_differ ? Likeness::same_function : Likeness::same;
}

}  // namespace reprise
