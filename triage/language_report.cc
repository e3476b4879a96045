#include "triage/language_report.h"

#include "base/log.h"
#include "base/text.h"

namespace reprise {
namespace {

constexpr size_t kAbortReasonLines = 4;
constexpr size_t kRustPanicLines = 24;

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
  if (line.starts_with("thread '") && line.ends_with("has overflowed its stack")) {
    return "stack-overflow";
  }
  if (line.starts_with("memory allocation of ") && line.ends_with("failed")) return "out-of-memory";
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

/// "thread 'main' (7) panicked at src/main.rs:4:5:", then the message. A panic that may not unwind
/// ends in a second one, inside the standard library.
std::optional<PrintedReport> find_rust_panic(std::string_view output) {
  const std::vector<std::string_view> lines = split_lines(output);
  size_t other_lines = 0;
  for (size_t i = lines.size(); i-- > 0 && other_lines <= kRustPanicLines;) {
    std::string_view place = text_after(lines[i], " panicked at ");
    if (!lines[i].starts_with("thread '") || place.empty()) {
      other_lines += !lines[i].starts_with("  ");  // A backtrace is indented.
      continue;
    }
    std::string_view message = i + 1 < lines.size() ? lines[i + 1] : "";
    if (place.starts_with("'")) {  // Before Rust 1.73: 'message', src/main.rs:4:5
      message = place.substr(1, place.rfind("', ") - 1);
      place = text_after(text_from_last(place, "', "), "', ");
    }
    if (message.starts_with("panic in a function that cannot unwind")) continue;
    const std::string_view line = text_after(place, ":");
    return PrintedReport{
        "rust-panic",
        std::string(message),
        {{.file = std::string(text_before(place, ":")),
          .line = static_cast<uint32_t>(leading_number(line)),
          .column = static_cast<uint32_t>(leading_number(text_after(line, ":")))}}};
  }
  return std::nullopt;
}

std::optional<PrintedReport> find_abort_reason(std::string_view output) {
  for (const std::string_view line : split_lines(last_lines(output, kAbortReasonLines))) {
    const std::string_view kind = abort_kind(line);
    if (!kind.empty()) return PrintedReport{std::string(kind), std::string(line)};
  }
  return std::nullopt;
}

}  // namespace reprise
