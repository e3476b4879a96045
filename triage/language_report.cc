#include "triage/language_report.h"

#include "base/log.h"
#include "base/text.h"
#include "model/traceback_formats.h"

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

/// "--- FAIL: TestName (0.01s)", and then, indented, what it and its subtests logged. With -v that
/// comes before.
std::optional<PrintedReport> find_go_test_failure(std::string_view output) {
  const std::vector<std::string_view> lines = split_lines(output);
  const auto verdict =
      std::ranges::find_if(lines, [](auto line) { return line.starts_with("--- FAIL: "); });
  if (verdict == lines.end()) return std::nullopt;
  const std::string name(text_before(text_after(*verdict, ": "), " "));
  PrintedReport report{"test-failure", "", {{.function = name}}};
  auto line =
      std::find_if(verdict + 1, lines.end(), [](auto one) { return !one.starts_with(' '); });
  while (line != lines.begin()) {
    --line;
    if (line->ends_with("RUN   " + name)) break;
    const std::string_view logged = trimmed(*line);
    const std::string_view file = text_before(logged, ":");
    const std::string_view rest = text_after(logged, ":");
    if (!file.ends_with(".go") || contains(file, " ") || leading_number(rest) == 0) continue;
    report.headline = text_after(rest, ": ");
    report.stack[0].file = file;
    report.stack[0].line = static_cast<uint32_t>(leading_number(rest));
    break;
  }
  return report;
}

/// A panic that may not unwind ends in a second one, inside the standard library.
std::optional<PrintedReport> find_rust_panic(std::string_view output) {
  const std::vector<std::string_view> lines = split_lines(output);
  size_t other_lines = 0;
  for (size_t i = lines.size(); i-- > 0 && other_lines <= kRustPanicLines;) {
    const std::optional<RustPanic> panic = read_rust_panic(lines, i);
    if (!panic) other_lines += !lines[i].starts_with("  ");  // A backtrace is indented.
    if (!panic || panic->message.starts_with("panic in a function that cannot unwind")) continue;
    const auto column =
        static_cast<uint32_t>(leading_number(text_after(text_after(panic->place, ":"), ":")));
    return PrintedReport{
        std::string(kRustPanic),
        std::string(panic->message),
        {{.file = panic->frame.file, .line = panic->frame.line, .column = column}}};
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
