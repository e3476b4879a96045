#include "fuzzer/feedback/interleavings.h"

#include "fuzzer/feedback/sketches.h"

namespace reprise {
namespace {

constexpr uint64_t kKernelObject = UINT64_MAX;

struct Touch {
  uint64_t site = 0;  ///< 0 if there was none.
  uint32_t tid = 0;
};

struct ObjectHistory {
  Touch last;
  Touch last_write;
  Touch last_of_another_task;  ///< Another than `last.tid`.

  Touch last_not_by(uint32_t tid) const { return last.tid != tid ? last : last_of_another_task; }
  uint64_t last_site_of(uint32_t tid) const {
    if (last.tid == tid) return last.site;
    return last_of_another_task.tid == tid ? last_of_another_task.site : 0;
  }
};

}  // namespace

bool Interleavings::insert(uint64_t hash) {
  auto bit = seen_[hash % seen_.size()];
  if (bit) return false;
  bit = true;
  ++count_;
  return true;
}

Interleavings::Novelty Interleavings::add_run(std::span<const Event> events) {
  Novelty novelty;
  if (events.empty()) return novelty;
  KeyNumbers objects(events.size());
  std::vector<ObjectHistory> histories;
  uint32_t tid = 0;
  uint64_t previous_handover = 0;
  for (const Event& event : events) {
    if (event.kind == REPRISE_EVENT_TASK) tid = REPRISE_TASK_TID(event.site);
    const bool is_call = event.kind == REPRISE_EVENT_SYSCALL &&
                         REPRISE_SITE_CLASS(event.site) == REPRISE_SITE_SYSCALL;
    if (!is_call && !is_access(event)) continue;

    ObjectHistory& history = objects.item(histories, is_call ? kKernelObject : event.value);
    const bool writes = event.kind != REPRISE_EVENT_READ;
    // A write conflicts with every access since the task's own last write; a read, with a write.
    const bool follows_own_write = history.last.tid == tid && history.last_write.tid == tid;
    const Touch before =
        writes && !follows_own_write ? history.last_not_by(tid) : history.last_write;
    if (before.site != 0 && before.tid != tid) {
      const uint64_t handover = hash_pair(before.site, event.site);
      novelty.handovers += insert(handover);
      novelty.sequences += insert(hash_pair(handover, history.last_site_of(tid)));
      novelty.sequences += insert(hash_pair(handover, previous_handover));
      previous_handover = handover;
    }

    if (history.last.tid != tid) history.last_of_another_task = history.last;
    history.last = {event.site, tid};
    if (writes) history.last_write = history.last;
  }
  return novelty;
}

}  // namespace reprise
