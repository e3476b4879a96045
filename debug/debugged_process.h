#pragma once

#include "binary/symbolizer.h"
#include "model/debuggee.h"

namespace reprise {

enum class Direction { forward, backward };

/// One process of a run, as a debugger sees it. The others run, unseen, in between.
///
/// Its history begins at the start of the run or, if it is born or starts its program later, there.
class DebuggedProcess {
 public:
  /// Presents the process of `culprit`, the task at fault as it is at the end of the run. If that
  /// is null, presents the process that the run starts in. Borrows all of its arguments.
  DebuggedProcess(Debuggee& debuggee, const TaskState* culprit, Symbolizer& symbolizer);

  uint32_t pid() const { return conditions_.pid; }

  /// Names a thread of this process, whichever task has the CPU.
  const DebugStop& stop() const { return stop_; }

  /// Never empty: once the process has gone, its threads as they last were.
  const std::vector<TaskState>& threads() const { return threads_; }

  /// Shorter than `size` where the process has nothing mapped.
  Bytes read(uint64_t address, size_t size) { return debuggee_.read(pid(), address, size); }

  /// These say no when the debuggee's limit is reached.
  bool add_breakpoint(uint64_t address);
  bool add_watchpoint(Watchpoint watchpoint);
  void remove_breakpoint(uint64_t address);
  void remove_watchpoint(Watchpoint watchpoint);

  void resume(Direction direction);
  /// One instruction of `tid`. Reports a watchpoint if the step changed watched memory.
  void step(uint32_t tid, Direction direction);

 private:
  /// The stop's reason is `step` if it had to wait for an exec.
  DebugStop go_to_program();
  void go_to_beginning();
  bool runs_its_program();
  void arrive(DebugStop stop);
  std::vector<TaskState> living_threads();
  std::vector<Bytes> watched_bytes();

  Debuggee& debuggee_;
  const TaskState* culprit_;
  Symbolizer& symbolizer_;
  StopConditions conditions_;
  DebugStop stop_;
  std::vector<TaskState> threads_;
};

}  // namespace reprise
