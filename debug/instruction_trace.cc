#include "debug/instruction_trace.h"

#include "base/log.h"
#include "binary/instructions.h"
#include "triage/event_places.h"

namespace reprise {
namespace {

/// Few enough that no process is born and gone between two looks at the tasks.
constexpr size_t kStepsPerWalk = 512;

class InstructionLister {
 public:
  InstructionLister(Debuggee& debuggee, Symbolizer& symbolizer)
      : debuggee_(debuggee), symbolizer_(symbolizer) {}

  /// Tasks that have ended keep their last state.
  void look_at_tasks() {
    for (TaskState& task : debuggee_.tasks()) tasks_[task.tid] = std::move(task);
  }

  std::string line_for(const DebugStop& position) {
    const TaskState& task = tasks_[position.tid];
    std::string text;
    if (position.tid != running_) {
      text = fmt::format("task {}\n", task_label(task.name, position.pid, position.tid));
      running_ = position.tid;
    }
    const AddressSpace space = address_space(task);
    ByteView code = symbolizer_.constant_bytes_at(space, position.pc);
    Bytes generated;
    if (code.empty())
      code = generated = debuggee_.read(position.pid, position.pc, kMaxInstructionBytes);
    const Frame frame = symbolizer_.frames_at(space, position.pc).front();
    return text + fmt::format("{:#14x}  {:<44}  {}\n", position.pc,
                              disassembler_.text(code, position.pc),
                              printable(describe_briefly(frame)));
  }

 private:
  Debuggee& debuggee_;
  Symbolizer& symbolizer_;
  Disassembler disassembler_;
  std::map<uint32_t, TaskState> tasks_;
  uint32_t running_ = 0;
};

}  // namespace

bool write_instruction_trace(Debuggee& debuggee, Symbolizer& symbolizer, uint64_t limit, int fd,
                             const std::string& file) {
  InstructionLister lister(debuggee, symbolizer);
  std::vector<DebugStop> positions{debuggee.rewind()};
  for (uint64_t listed = 0;; positions = debuggee.walk(kStepsPerWalk)) {
    lister.look_at_tasks();
    std::string text;
    for (const DebugStop& position : positions) {
      const bool ended = position.reason == DebugStop::Reason::end;
      if (ended || listed++ == limit) {
        write_all(fd, bytes_of(text), file);
        return ended;
      }
      text += lister.line_for(position);
    }
    write_all(fd, bytes_of(text), file);
  }
}

}  // namespace reprise
