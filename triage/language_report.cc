#include "triage/language_report.h"

#include "base/log.h"
#include "base/text.h"
#include "model/tracebacks.h"

namespace reprise {
namespace {

constexpr size_t kAbortReasonLines = 4;
constexpr size_t kRustPanicLines = 24;

std::string_view abort_kind(std::string_view line) {
  if (contains(line, "Assertion ") && contains(line, " failed")) return "assertion-failure";
  if (contains(line, "terminate called") || contains(line, "terminating due to uncaught")) {
    return "uncaught-exception";
  }
  if (line.starts_with("thread '") && line.ends_with("has overflowed its stack")) {
    return "stack-overflow";
  }
  if (line.starts_with("memory allocation of ") && line.ends_with("failed")) return "out-of-memory";
  if (contains(line, "*** stack smashing detected")) return "stack-smashing";
  if (contains(line, "*** buffer overflow detected")) return "buffer-overflow";
  if (starts_with_any(line, {"free(): ", "malloc(): ", "realloc(): ", "munmap_chunk(): ",
                             "double free or corruption", "corrupted "})) {
    return "heap-corruption";
  }
  return "";
}

}  // namespace

std::optional<PrintedReport> find_traceback(std::string_view output) {
  std::optional<Traceback> traceback = last_traceback(output);
  if (!traceback) return std::nullopt;
  PrintedReport report{std::move(traceback->kind), std::move(traceback->headline)};
  for (SourceFrame& frame : traceback->frames) {
    report.stack.push_back(
        {.function = std::move(frame.function), .file = std::move(frame.file), .line = frame.line});
  }
  return report;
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
