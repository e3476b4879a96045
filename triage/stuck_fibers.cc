#include "triage/stuck_fibers.h"

#include "base/text.h"
#include "model/traceback_formats.h"
#include "triage/fault_site.h"

namespace reprise {
namespace {

bool is_go_library(const SourceFrame& frame) {
  return starts_with_any(frame.function, {"runtime.", "sync.", "internal/", "reflect."});
}

Stack goroutine_stack(std::span<const std::string_view> lines, size_t at) {
  Stack stack;
  for (SourceFrame& frame : read_go_frames(lines, at)) {
    if (stack.empty() && is_go_library(frame)) continue;
    stack.push_back(
        {.function = std::move(frame.function), .file = std::move(frame.file), .line = frame.line});
  }
  return stack;
}

bool is_async_library(const Frame& frame) {
  return starts_with_any(frame.function, {"tokio::", "<tokio::", "futures_", "<futures_"}) ||
         contains(frame.file, "/tokio-1.") || contains(frame.file, "/futures-") ||
         own_frames({frame}).empty();
}

/// `addresses` are return addresses. Only the program's own frames are kept.
Stack task_stack(std::string_view addresses, const TaskState& process, Symbolizer& symbolizer) {
  Stack stack;
  for (const std::string_view word : split_text(addresses, ' ')) {
    const uint64_t address = leading_number(text_after(word, "0x"), 16);
    if (address == 0) continue;
    for (Frame& frame : symbolizer.frames_at(address_space(process), address - 1)) {
      // What lies beyond the task's own future is the runtime and its caller.
      if (contains(frame.function, "reprise::stuck::trace")) return stack;
      if (!is_async_library(frame)) stack.push_back(std::move(frame));
    }
  }
  return stack;
}

}  // namespace

std::vector<TaskStack> find_stuck_fibers(const Outcome& outcome, Symbolizer& symbolizer) {
  const std::vector<std::string_view> lines = split_lines(text_before(
      text_from_last(outcome.output, "reprise: blocked for ever:"), "reprise: also waiting:"));
  const TaskState reporter = outcome.tasks.empty() ? TaskState() : outcome.tasks[0];
  std::vector<TaskStack> fibers;
  for (size_t at = 0; at < lines.size(); ++at) {
    if (starts_with_any(lines[at], {"task ", "block_on "})) {
      fibers.push_back({reporter.pid, reporter.pid, std::string(text_before(lines[at], ":")),
                        task_stack(text_after(lines[at], ":"), reporter, symbolizer)});
    }
    if (!lines[at].starts_with("goroutine ")) continue;
    // "goroutine 7 [chan send (leaked)]:"
    const std::string_view label = lines[at].substr(0, lines[at].find_first_of("(,]"));
    fibers.push_back({reporter.pid, reporter.pid, std::string(trimmed(label)) + "]",
                      goroutine_stack(lines, at + 1)});
  }
  return fibers;
}

}  // namespace reprise
