#include "triage/sanitizer_report.h"

#include <fmt/core.h>

#include "base/text.h"

namespace reprise {
namespace {

struct KindByPhrase {
  std::string_view phrase;
  std::string_view kind;
};

/// UndefinedBehaviorSanitizer describes an error in prose, with values in it.
constexpr KindByPhrase kUndefinedBehaviours[] = {
    {"unsigned integer overflow", "unsigned-integer-overflow"},
    {"signed integer overflow", "signed-integer-overflow"},
    {"negation of", "signed-integer-overflow"},
    {"division by zero", "division-by-zero"},
    {"division of", "signed-integer-overflow"},
    {"shift", "invalid-shift"},
    {"out of bounds for type", "index-out-of-bounds"},
    {"misaligned address", "misaligned-pointer"},
    {"offset", "pointer-overflow"},
    {"pointer index expression", "pointer-overflow"},
    {"null pointer", "null-pointer-use"},
    {"insufficient space", "insufficient-object-size"},
    {"not a valid value for type", "invalid-value"},
    {"outside the range of representable", "float-cast-overflow"},
    {"implicit conversion", "implicit-conversion"},
    {"unreachable program point", "unreachable"},
    {"without returning a value", "missing-return"},
    {"incorrect function type", "function-type-mismatch"},
    {"does not point to an object", "dynamic-type-mismatch"}};

std::string_view undefined_behaviour_kind(std::string_view headline) {
  for (const auto& [phrase, kind] : kUndefinedBehaviours) {
    if (contains(headline, phrase)) return kind;
  }
  return "undefined-behavior";
}

std::string memory_error_kind(std::string_view report) {
  const std::string_view headline = text_after(text_before(report, "\n"), "Sanitizer: ");
  if (headline.starts_with("detected memory leaks")) return "memory-leak";
  if (report.starts_with("WARNING: ThreadSanitizer: ")) {
    std::string kind(text_before(headline, " ("));
    std::ranges::replace(kind, ' ', '-');
    return kind;
  }
  // The summary has the kind as one word, where the headline may have "attempting double-free".
  const std::string_view summary = text_after(text_after(report, "SUMMARY: "), "Sanitizer: ");
  const std::string_view words = summary.empty() ? headline : summary;
  return std::string(words.substr(0, words.find_first_of(" :\n")));
}

/// The frames for a line such as "    #3 0x55555567 (/bin/x+0x1234) (BuildId: ...)"; else none.
Stack printed_frames(std::string_view line, Symbolizer& symbolizer) {
  if (!trimmed(line).starts_with("#") || contains(line, " in ")) return {};
  const std::string_view place = text_after(line, " (/");
  if (!contains(place, "+0x")) return {};
  const std::string path = "/" + std::string(text_before(place, "+0x"));
  const uint64_t address = leading_number(text_after(place, "+0x"), 16);
  Module* module = symbolizer.module(path);
  return module ? module->frames_at(address) : Stack{{.module = path, .address = address}};
}

/// From the last "ERROR: SomeSanitizer: " or "WARNING: SomeSanitizer: " on.
std::string_view last_memory_report(std::string_view output) {
  std::string_view last;
  for (const std::string_view start :
       {"ERROR: AddressSanitizer: ", "ERROR: LeakSanitizer: ", "WARNING: MemorySanitizer: ",
        "WARNING: ThreadSanitizer: ", "ERROR: UndefinedBehaviorSanitizer: "}) {
    const std::string_view report = text_from_last(output, start);
    if (!report.empty() && (last.empty() || report.size() < last.size())) last = report;
  }
  return last;
}

}  // namespace

Stack first_printed_stack(std::string_view report, Symbolizer& symbolizer) {
  Stack stack;
  for (const std::string_view line : split_lines(report)) {
    if (!stack.empty() && !trimmed(line).starts_with("#")) break;
    for (Frame& frame : printed_frames(line, symbolizer)) stack.push_back(std::move(frame));
  }
  return stack;
}

std::optional<PrintedReport> find_sanitizer_report(std::string_view output,
                                                   Symbolizer& symbolizer) {
  const std::string_view memory = last_memory_report(output);
  const std::string_view undefined = text_from_last(output, ": runtime error: ");
  if (!memory.empty() && (undefined.empty() || memory.size() < undefined.size())) {
    return PrintedReport{memory_error_kind(memory),
                         std::string(text_after(text_before(memory, "\n"), ": ")),
                         first_printed_stack(memory, symbolizer)};
  }
  // Go's panics say "runtime error" too.
  if (!contains(undefined, "UndefinedBehaviorSanitizer")) return std::nullopt;
  const std::string_view headline = text_after(text_before(undefined, "\n"), ": ");
  return PrintedReport{std::string(undefined_behaviour_kind(headline)), std::string(headline),
                       first_printed_stack(undefined, symbolizer)};
}

std::string symbolize_console(std::string_view output, Symbolizer& symbolizer) {
  std::string text;
  size_t number = 0;
  for (const std::string_view line : split_lines(output)) {
    const Stack frames = printed_frames(line, symbolizer);
    if (frames.empty()) text.append(line).append("\n");
    if (trimmed(line).starts_with("#0 ")) number = 0;
    const std::string_view address = text_before(text_after(trimmed(line), " "), " ");
    for (const Frame& frame : frames) {
      const std::string place = frame.line != 0
                                    ? fmt::format("{}:{}", frame.file, frame.line)
                                    : fmt::format("({}+{:#x})", frame.module, frame.address);
      const std::string function = frame.function.empty() ? "" : "in " + frame.function;
      text += fmt::format("    #{} {} {} {}\n", number++, address, function, place);
    }
  }
  if (!output.ends_with('\n') && !text.empty()) text.pop_back();
  return text;
}

}  // namespace reprise
