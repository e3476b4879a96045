#include "fuzzer/races/causality.h"

#include <sys/syscall.h>

#include <algorithm>
#include <utility>

#include "agents/abi/tasks.h"

namespace reprise {
namespace {

/// Each has a clock with an entry for every other.
constexpr size_t kMostCausalTasks = 2048;
constexpr size_t kMostEnablers = 3;
constexpr ptrdiff_t kMostLinksSearched = 512;

}  // namespace

uint32_t Causality::number_of(uint16_t id) {
  const auto [entry, is_new] = numbers_.try_emplace(id, states_.size());
  if (is_new) states_.push_back({{id}});
  return entry->second;
}

bool Causality::observe(const Event& event, uint32_t order) {
  if (states_.size() >= kMostCausalTasks) return false;
  if (event.kind == REPRISE_EVENT_TASK) {
    current_ = number_of(REPRISE_TASK_TID(event.site));
    now_ns_ = event.value;
    resume(order);
  } else if (current_ == kNoTask) {
    return false;
  } else if (event.kind == REPRISE_EVENT_SPAWN || event.kind == REPRISE_EVENT_WAKE) {
    enable(event, order);
  } else if (reprise_is_arrival(event.kind)) {
    arrive(event);
  } else {
    states_[current_].is_woken = true;  // It gives way, and waits for nothing.
  }
  return true;
}

void Causality::resume(uint32_t order) {
  State& state = states_[current_];
  if (!state.is_woken && (state.is_in_call || state.task.id >= REPRISE_FIRST_FIBER)) {
    state.task.timer_order = order;
    state.task.timer_ns = now_ns_;
  }
  state.is_woken = false;
  // Joining a thread that has already ended leaves no event. Who joins one mostly joins all.
  if (!std::exchange(state.is_joining, false)) return;
  for (const uint32_t child : std::exchange(state.exited_children, {})) {
    merge(child, current_, order);
  }
}

void Causality::arrive(const Event& event) {
  State& state = states_[current_];
  const uint64_t site = event.site;
  state.is_in_call = REPRISE_SITE_CLASS(site) == REPRISE_SITE_SYSCALL;
  if (site != (REPRISE_SITE_SYSCALL | SYS_futex)) {
    state.is_unlocking = event.kind == REPRISE_EVENT_UNLOCK;
  }
  if (state.task.first_site == 0 && REPRISE_SITE_CLASS(site) == 0) state.task.first_site = site;
  const bool exits =
      site == (REPRISE_SITE_SYSCALL | SYS_exit) || site == (REPRISE_SITE_SYSCALL | SYS_exit_group);
  if (!exits || std::exchange(state.task.has_exited, true) || state.task.parent == kNoTask) return;
  states_[state.task.parent].exited_children.push_back(current_);
}

void Causality::enable(const Event& event, uint32_t order) {
  const uint32_t other = number_of(event.value);
  if (other == current_) return;
  State& state = states_[other];
  const State& own = states_[current_];
  if (event.kind == REPRISE_EVENT_SPAWN) state.task.parent = current_;
  state.is_woken = true;
  state.is_joining |= own.task.has_exited;
  links_.push_back({order, current_, other});
  const bool hands_over_lock =
      event.kind == REPRISE_EVENT_WAKE && own.is_unlocking && own.is_in_call;
  if (!hands_over_lock) merge(current_, other, order);
}

void Causality::merge(uint32_t from, uint32_t into, uint32_t order) {
  const std::vector<uint32_t>& known = states_[from].clock;
  std::vector<uint32_t>& clock = states_[into].clock;
  clock.resize(std::max({clock.size(), known.size(), size_t{from} + 1}));
  for (size_t i = 0; i < known.size(); ++i) clock[i] = std::max(clock[i], known[i]);
  clock[from] = order;
}

uint32_t Causality::settled_order(uint32_t task) const {
  if (task == current_) return UINT32_MAX;
  const std::vector<uint32_t>& clock = states_[current_].clock;
  return task < clock.size() ? clock[task] : 0;
}

std::vector<uint32_t> Causality::enablers(uint32_t target, uint32_t held, uint32_t first,
                                          uint32_t last) const {
  const auto end = std::ranges::lower_bound(links_, last, {}, &Link::order);
  std::vector<uint32_t> tasks;
  const auto is_wanted = [&](uint32_t task) {
    return task == target || std::ranges::count(tasks, task) != 0;
  };
  for (auto link = end; link != links_.begin() && end - link < kMostLinksSearched;) {
    if ((--link)->order < first || tasks.size() == kMostEnablers) break;
    if (link->from != held && is_wanted(link->to) && !is_wanted(link->from)) {
      tasks.push_back(link->from);
    }
  }
  return tasks;
}

}  // namespace reprise
