#include "fuzzer/races/conflicts.h"

#include <sys/syscall.h>

#include <algorithm>

namespace reprise {
namespace {

constexpr size_t kSitesPerObject = 12;
constexpr size_t kInstancesPerPair = 6;
constexpr size_t kMostPairKinds = 4096;
constexpr size_t kDeepestLocking = 16;
constexpr uint64_t kKernelName = UINT64_MAX;

/// Calls that touch only the caller's own state, or do the work of an operation that was logged.
constexpr uint64_t kPrivateCalls[] = {SYS_futex,
                                      SYS_mmap,
                                      SYS_munmap,
                                      SYS_mprotect,
                                      SYS_madvise,
                                      SYS_brk,
                                      SYS_clone,
                                      SYS_clone3,
                                      SYS_exit,
                                      SYS_rseq,
                                      SYS_rt_sigaction,
                                      SYS_sigaltstack,
                                      SYS_rt_sigprocmask,
                                      SYS_rt_sigreturn,
                                      SYS_gettid,
                                      SYS_getpid,
                                      SYS_clock_gettime,
                                      SYS_gettimeofday,
                                      SYS_time,
                                      SYS_nanosleep,
                                      SYS_sched_yield,
                                      SYS_getrandom,
                                      SYS_clock_nanosleep,
                                      SYS_prctl,
                                      SYS_arch_prctl,
                                      SYS_set_robust_list,
                                      SYS_sched_getaffinity,
                                      SYS_epoll_wait,
                                      SYS_epoll_pwait,
                                      SYS_tgkill};

std::optional<uint64_t> object_name_of(const Event& event) {
  if (reprise_uses_object(event.kind)) return event.value;
  if (REPRISE_SITE_CLASS(event.site) != REPRISE_SITE_SYSCALL) return std::nullopt;
  const bool is_private = std::ranges::count(kPrivateCalls, event.site - REPRISE_SITE_SYSCALL) != 0;
  return is_private ? std::nullopt : std::optional(kKernelName);
}

uint64_t task_bit(uint32_t task) { return uint64_t{1} << task % 64; }

}  // namespace

Conflicts::Conflicts(std::span<const Event> events, Rng& rng)
    : rng_(rng), object_numbers_(events.size()), point_numbers_(events.size()) {
  for (uint32_t order = 0; order < events.size(); ++order) {
    const Event& event = events[order];
    if (!causality_.observe(event, order)) break;
    const bool is_call = event.kind == REPRISE_EVENT_SYSCALL &&
                         REPRISE_SITE_CLASS(event.site) == REPRISE_SITE_SYSCALL;
    if (is_call || reprise_uses_object(event.kind) || event.kind == REPRISE_EVENT_CHOICE) {
      add_operation(event, order);
    }
  }
}

void Conflicts::add_operation(const Event& event, uint32_t order) {
  const uint32_t task = causality_.current();
  const uint32_t index = operations_.size();
  progress_.resize(causality_.task_count());
  Progress& progress = progress_[task];
  const uint32_t hit = ++point_numbers_.item(hits_, hash_pair(task, event.site));
  Operation& operation =
      operations_.emplace_back(Operation{.at = {event.site, hit},
                                         .order = order,
                                         .task = task,
                                         .kind = static_cast<uint32_t>(event.kind),
                                         .previous = progress.last,
                                         .held = progress.held,
                                         .time_ns = causality_.now_ns()});
  if (progress.last != kNone) operations_[progress.last].next = index;
  progress.last = index;

  const std::optional<uint64_t> name = object_name_of(event);
  if (!name) return;
  const uint32_t object = object_numbers_.number(*name);
  objects_.resize(std::max<size_t>(objects_.size(), object + 1));
  if (event.kind == REPRISE_EVENT_UNLOCK) {
    progress.held = without_lock(progress.held, object);
    return;
  }
  operation.object = object;
  if (event.kind == REPRISE_EVENT_LOCK || event.kind == REPRISE_EVENT_READ_LOCK) {
    // The log leaves out late arrivals, so an unlock may be missing.
    holdings_.push_back({index, without_lock(progress.held, object)});
    progress.held = holdings_.size() - 1;
    last_lockings_[hash_pair(task, object)] = order;
  }
  use_object(index);
}

uint32_t Conflicts::without_lock(uint32_t held, uint32_t object) {
  std::vector<uint32_t> inner;
  for (uint32_t at = held; at != kNone && inner.size() < kDeepestLocking;
       at = holdings_[at].outer) {
    if (operations_[holdings_[at].operation].object != object) {
      inner.push_back(holdings_[at].operation);
      continue;
    }
    for (held = holdings_[at].outer; !inner.empty(); inner.pop_back()) {
      holdings_.push_back({inner.back(), held});
      held = holdings_.size() - 1;
    }
    break;
  }
  return held;
}

void Conflicts::use_object(uint32_t index) {
  Operation& operation = operations_[index];
  Object& object = objects_[operation.object];
  operation.source = object.last_write_site;
  object.users |= task_bit(operation.task);
  if (operation.writes()) {
    object.last_write_site = operation.at.site;
    object.writers |= task_bit(operation.task);
  }

  Samples* own = nullptr;
  for (Samples& samples : object.sites) {
    const Operation& earlier = operations_[samples.first];
    if (earlier.at.site == operation.at.site) own = &samples;
    if (!earlier.writes() && !operation.writes()) continue;
    add_pair(samples.first, index);
    if (samples.last != samples.first) add_pair(samples.last, index);
    if (samples.random != samples.first && samples.random != samples.last) {
      add_pair(samples.random, index);
    }
  }
  if (own == nullptr) {
    if (object.sites.size() == kSitesPerObject) object.sites.erase(object.sites.begin());
    object.sites.push_back({index, index, index, 1});
    return;
  }
  // Samples from a phase of the run that is over would hide those of this one.
  const Operation& first = operations_[own->first];
  if (first.task != operation.task && first.order < causality_.settled_order(first.task)) {
    *own = {index};
  }
  own->last = index;
  if (rng_.one_in(++own->count)) own->random = index;
}

void Conflicts::add_pair(uint32_t first, uint32_t second) {
  const Operation& earlier = operations_[first];
  const Operation& later = operations_[second];
  Pair pair{first, first, second, causality_.settled_order(earlier.task)};
  if (earlier.order < pair.settled_order) return;
  size_t depth = 0;
  for (uint32_t at = earlier.held; at != kNone && ++depth < kDeepestLocking;
       at = holdings_[at].outer) {
    const Operation& locking = operations_[holdings_[at].operation];
    const auto taken = last_lockings_.find(hash_pair(later.task, locking.object));
    if (taken != last_lockings_.end() && taken->second > locking.order) {
      pair.hold = holdings_[at].operation;
    }
  }
  const Operation& hold = operations_[pair.hold];
  if (hold.order < pair.settled_order) return;
  objects_[later.object].is_contended = true;

  const Causality::Task& other = causality_.task(later.task);
  if (other.timer_order > hold.order) {
    pair.sleep_ns = other.timer_ns - std::min(other.timer_ns, hold.time_ns);
  }
  const Causality::Task& held = causality_.task(earlier.task);
  pair.follows_exit = held.has_exited && held.parent == later.task;

  const uint64_t sites = hash_pair(hash_pair(hold.at.site, earlier.at.site), later.at.site);
  auto known = pair_numbers_.find(sites);
  if (known == pair_numbers_.end()) {
    if (pairs_.size() == kMostPairKinds) return;
    known = pair_numbers_.emplace(sites, std::pair(pairs_.size(), 0)).first;
    pairs_.emplace_back();
  }
  auto& [number, count] = known->second;
  std::vector<Pair>& instances = pairs_[number];
  if (++count <= kInstancesPerPair) {
    instances.push_back(pair);
  } else if (const size_t place = rng_.between(1, count - 1); place < kInstancesPerPair) {
    instances[place] = pair;
  }
}

bool Conflicts::is_contended(const Operation& operation) const {
  return operation.object != kNone && objects_[operation.object].is_contended;
}

bool Conflicts::concerns(const Operation& operation, uint32_t task) const {
  if (!is_contended(operation)) return false;
  const Object& object = objects_[operation.object];
  return ((operation.writes() ? object.users : object.writers) & task_bit(task)) != 0;
}

}  // namespace reprise
