#include "triage/block_trace.h"

#include "base/log.h"
#include "triage/event_places.h"

namespace reprise {
namespace {

constexpr size_t kTraceBufferBytes = 1 << 16;

/// By reprise_event_kind.
constexpr std::string_view kEventWords[] = {"block",  "read", "write",   "sync",   "kernel",
                                            "chance", "task", "trigger", "slice",  "spawn",
                                            "wake",   "lock", "rdlock",  "unlock", "choice"};

}  // namespace

void write_block_trace(const Outcome& run, Symbolizer& symbolizer, int fd,
                       const std::string& file) {
  const EventPlaces places(run, symbolizer);
  std::map<std::pair<const TaskState*, uint64_t>, std::string> names;
  uint32_t pid = 0;
  std::string text;
  for (size_t i = 0; i < run.events.size(); ++i) {
    const uint64_t site = run.events[i].site;
    const size_t kind = run.events[i].kind;
    if (kind == REPRISE_EVENT_TASK) {
      pid = REPRISE_TASK_PID(site);
      text += fmt::format("task    {} at {} ns\n", places.task_at(i), run.events[i].value);
    } else if (kind == REPRISE_EVENT_SLICE) {
      text += "slice   used up\n";
    } else if (kind == REPRISE_EVENT_SPAWN || kind == REPRISE_EVENT_WAKE) {
      text += fmt::format("{:<7} {}\n", kEventWords[kind], run.events[i].value);
    } else if (kind < std::size(kEventWords)) {
      const TaskState* process = places.process_at(pid, i);
      std::string& name = names[{process, site}];
      if (name.empty()) {
        name = is_code_site(site)
                   ? fmt::format("{:#x} {}", site,
                                 printable(describe_briefly(places.frame_at(process, site))))
                   : describe_site(site);
      }
      text += fmt::format("{:<7} {}\n", kEventWords[kind], name);
    }
    if (text.size() >= kTraceBufferBytes) {
      write_all(fd, bytes_of(text), file);
      text.clear();
    }
  }
  write_all(fd, bytes_of(text), file);
}

}  // namespace reprise
