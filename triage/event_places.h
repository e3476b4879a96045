#pragma once

#include <map>

#include "triage/diagnosis.h"

namespace reprise {

/// Says where a run's events happened. Every process uses the same addresses, so the mappings of
/// each are taken from the run's moments and tasks.
class EventPlaces {
 public:
  /// Borrows both. `run` was made with RunOptions::moments.
  EventPlaces(const Outcome& run, Symbolizer& symbolizer);

  /// What is known of process `pid` soonest after event `index`, or else latest; null if nothing.
  const TaskState* process_at(uint32_t pid, size_t index) const;

  /// The task that runs from the REPRISE_EVENT_TASK at `index`, as task_label writes it.
  std::string task_at(size_t index) const;

  /// The target's own code at a code site that `process`, which may be null, reached.
  Frame frame_at(const TaskState* process, uint64_t site) const;

  /// The innermost of the target's own frames in `task`, if its stack shows one.
  std::optional<Frame> position_of(const TaskState& task) const;

 private:
  /// By an id, then by the number of events that came before.
  using History = std::map<uint32_t, std::map<uint64_t, const TaskState*>>;
  static const TaskState* nearest(const History& history, uint32_t id, size_t index);

  const Outcome& run_;
  Symbolizer& symbolizer_;
  History processes_;
  History threads_;
};

inline bool is_code_site(uint64_t site) { return REPRISE_SITE_CLASS(site) == 0; }

/// "before fsync", "at a timer tick", "at an allocation"; for a code site, "at" its address.
std::string describe_site(uint64_t site);

/// "fsync", or "system call 310" for a rare one.
std::string syscall_name(uint64_t number);

/// "name[pid]", or "name[pid/tid]" for a process's other threads, or "name[pid/task N]" for its Nth
/// fiber. Safe for a terminal.
std::string task_label(std::string_view name, uint32_t pid, uint32_t tid);

}  // namespace reprise
