#include "triage/language_report.h"

#include "base/log.h"

namespace reprise {
namespace {

constexpr size_t kAbortReasonLines = 4;

/// Each frame is two lines: "main.(*T).f(0x1, ...)" and "\t/src/t.go:12 +0x1d".
Stack goroutine_stack(std::string_view trace) {
  const std::vector<std::string_view> lines = split_lines(trace);
  Stack stack;
  for (size_t i = 0; i + 1 < lines.size() && lines[i + 1].starts_with("\t"); i += 2) {
    const std::string_view function = lines[i].substr(0, lines[i].rfind('('));
    const std::string_view place = without_blanks(lines[i + 1]);
    if (function == "panic") {
      stack.clear();  // What came before is the deferred function that prints the trace.
    } else if (!stack.empty() || !starts_with_any(function, {"runtime.", "runtime/"})) {
      stack.push_back({.function = std::string(function),
                       .file = std::string(text_before(place, ":")),
                       .line = static_cast<uint32_t>(leading_number(text_after(place, ":")))});
    }
  }
  return stack;
}

std::optional<PrintedReport> go_panic(std::string_view output) {
  for (const std::string_view start : {"panic serving ", "panic: ", "fatal error: "}) {
    const std::string_view text = text_from_last(output, start);
    const std::string_view goroutine = text_after(text, "\ngoroutine ");
    if (goroutine.empty()) continue;
    return PrintedReport{"go-panic", std::string(text_before(text, "\n")),
                         goroutine_stack(text_after(goroutine, "\n"))};
  }
  return std::nullopt;
}

/// Frames read `  File "/srv/app.py", line 31, in handle`, outermost first.
std::optional<PrintedReport> python_traceback(std::string_view output) {
  const std::string_view text = text_from_last(output, "Traceback (most recent call last):");
  Stack stack;
  for (const std::string_view line : split_lines(text_after(text, "\n"))) {
    if (line.starts_with("  File \"")) {
      stack.push_back({.function = std::string(without_blanks(text_after(line, ", in "))),
                       .file = std::string(text_before(text_after(line, "\""), "\"")),
                       .line = static_cast<uint32_t>(leading_number(text_after(line, ", line ")))});
    } else if (!line.starts_with(" ") && !stack.empty()) {
      return PrintedReport{std::string(without_blanks(text_before(line, ":"))),
                           std::string(line),
                           {stack.rbegin(), stack.rend()}};
    }
  }
  return std::nullopt;
}

std::string_view abort_kind(std::string_view line) {
  if (has_text(line, "Assertion ") && has_text(line, " failed")) return "assertion-failure";
  if (has_text(line, "terminate called") || has_text(line, "terminating due to uncaught")) {
    return "uncaught-exception";
  }
  if (has_text(line, "' panicked at ")) return "rust-panic";
  if (has_text(line, "*** stack smashing detected")) return "stack-smashing";
  if (has_text(line, "*** buffer overflow detected")) return "buffer-overflow";
  if (starts_with_any(line, {"free(): ", "malloc(): ", "realloc(): ", "munmap_chunk(): ",
                             "double free or corruption", "corrupted "})) {
    return "heap-corruption";
  }
  return "";
}

}  // namespace

std::optional<PrintedReport> find_traceback(std::string_view output) {
  std::optional<PrintedReport> report = go_panic(output);
  return report ? report : python_traceback(output);
}

std::optional<PrintedReport> find_abort_reason(std::string_view output) {
  for (const std::string_view line : split_lines(last_lines(output, kAbortReasonLines))) {
    const std::string_view kind = abort_kind(line);
    if (!kind.empty()) return PrintedReport{std::string(kind), std::string(line)};
  }
  return std::nullopt;
}

}  // namespace reprise
