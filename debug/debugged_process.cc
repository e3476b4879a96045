#include "debug/debugged_process.h"

#include <algorithm>

#include "base/error.h"
#include "debug/process_layout.h"

namespace reprise {
namespace {

// The limits in model/debuggee.h.
constexpr size_t kMostBreakpoints = 64;
constexpr uint64_t kMostWatchedWords = 16;

uint64_t watched_words(const Watchpoint& watchpoint) {
  return (watchpoint.address % 8 + watchpoint.size + 7) / 8;
}

}  // namespace

DebuggedProcess::DebuggedProcess(Debuggee& debuggee, const TaskState* culprit,
                                 Symbolizer& symbolizer)
    : debuggee_(debuggee), culprit_(culprit), symbolizer_(symbolizer) {
  go_to_beginning();
  if (threads_.empty()) throw HostError("cannot debug: the process at fault never appears");
}

DebugStop DebuggedProcess::go_to_program() {
  DebugStop stop = debuggee_.rewind();
  conditions_.pid = culprit_ != nullptr ? culprit_->pid : stop.pid;
  if (living_threads().empty()) stop = debuggee_.step(pid());
  if (runs_its_program()) stop.reason = DebugStop::Reason::start;
  while (!runs_its_program() && stop.reason != DebugStop::Reason::end) {
    stop = debuggee_.resume_to_exec(pid());
  }
  return stop;
}

void DebuggedProcess::go_to_beginning() {
  DebugStop stop = go_to_program();
  if (culprit_ != nullptr && stop.reason == DebugStop::Reason::step) {
    // After an exec, let the loader finish, so that the libraries are there to set breakpoints in.
    const LoadedObject program = ProcessLayout(*culprit_, symbolizer_).program();
    const uint64_t entry = program.elf != nullptr ? program.bias + program.elf->entry() : stop.pc;
    if (stop.pc != entry) stop = debuggee_.resume({pid(), {entry}});
    if (stop.reason == DebugStop::Reason::end) stop = go_to_program();
  }
  stop.reason = DebugStop::Reason::start;
  arrive(stop);
}

bool DebuggedProcess::runs_its_program() {
  const std::vector<TaskState> threads = living_threads();
  if (threads.empty()) return false;
  if (culprit_ == nullptr) return true;
  const std::string program = ProcessLayout(*culprit_, symbolizer_).program().path;
  return program.empty() || program == ProcessLayout(threads[0], symbolizer_).program().path;
}

std::vector<TaskState> DebuggedProcess::living_threads() {
  std::vector<TaskState> threads = debuggee_.tasks();
  std::erase_if(threads, [this](const TaskState& task) { return task.pid != pid(); });
  std::ranges::sort(threads, {}, &TaskState::tid);
  return threads;
}

void DebuggedProcess::arrive(DebugStop stop) {
  if (std::vector<TaskState> threads = living_threads(); !threads.empty()) {
    threads_ = std::move(threads);
  }
  if (stop.reason == DebugStop::Reason::end && culprit_ != nullptr) stop.tid = culprit_->tid;
  const auto thread = std::ranges::find(threads_, stop.tid, &TaskState::tid);
  if (thread == threads_.end() && !threads_.empty()) stop.tid = threads_[0].tid;
  stop_ = stop;
}

bool DebuggedProcess::add_breakpoint(uint64_t address) {
  if (conditions_.breakpoints.size() == kMostBreakpoints) return false;
  conditions_.breakpoints.push_back(address);
  return true;
}

bool DebuggedProcess::add_watchpoint(Watchpoint watchpoint) {
  if (watchpoint.size == 0 || watchpoint.size > kMostWatchedWords * 8) return false;
  uint64_t words = watched_words(watchpoint);
  for (const Watchpoint& other : conditions_.watchpoints) words += watched_words(other);
  if (words > kMostWatchedWords) return false;
  conditions_.watchpoints.push_back(watchpoint);
  return true;
}

void DebuggedProcess::remove_breakpoint(uint64_t address) {
  const auto found = std::ranges::find(conditions_.breakpoints, address);
  if (found != conditions_.breakpoints.end()) conditions_.breakpoints.erase(found);
}

void DebuggedProcess::remove_watchpoint(Watchpoint watchpoint) {
  const auto found = std::ranges::find_if(conditions_.watchpoints, [&](const Watchpoint& other) {
    return other.address == watchpoint.address && other.size == watchpoint.size;
  });
  if (found != conditions_.watchpoints.end()) conditions_.watchpoints.erase(found);
}

void DebuggedProcess::resume(Direction direction) {
  if (direction == Direction::forward) return arrive(debuggee_.resume(conditions_));
  const DebugStop stop = debuggee_.resume_back(conditions_);
  if (!runs_its_program()) return go_to_beginning();
  arrive(stop);
}

std::vector<Bytes> DebuggedProcess::watched_bytes() {
  std::vector<Bytes> values;
  values.reserve(conditions_.watchpoints.size());
  for (const Watchpoint& watchpoint : conditions_.watchpoints) {
    values.push_back(debuggee_.read(pid(), watchpoint.address, watchpoint.size));
  }
  return values;
}

void DebuggedProcess::step(uint32_t tid, Direction direction) {
  const std::vector<Bytes> before = watched_bytes();
  DebugStop stop = direction == Direction::forward ? debuggee_.step(tid) : debuggee_.step_back(tid);
  if (direction == Direction::backward && !runs_its_program()) return go_to_beginning();
  const std::vector<Bytes> after = watched_bytes();
  const size_t changed = std::ranges::mismatch(before, after).in1 - before.begin();
  if (changed < before.size() && stop.reason == DebugStop::Reason::step) {
    stop.reason = DebugStop::Reason::watchpoint;
    stop.watch_address = conditions_.watchpoints[changed].address;
  }
  arrive(stop);
}

}  // namespace reprise
