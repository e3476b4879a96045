#include "fuzzer/races/course.h"

#include <algorithm>
#include <set>

namespace reprise {
namespace {

constexpr size_t kMostStops = 4096;
constexpr size_t kMostScrambledTasks = 8;
constexpr size_t kMostScrambledSwitches = 48;
constexpr size_t kMostGatheringPoints = 3;
constexpr uint32_t kMostSweptOptions = 8;
constexpr size_t kLongestStreak = 64;

/// Keeps a stretch from anywhere in a long list.
template <typename T>
void keep_stretch(std::vector<T>& items, Rng& rng) {
  if (items.size() <= kMostStops) return;
  const auto first = items.begin() + rng.below(items.size() - kMostStops + 1);
  items = std::vector<T>(first, first + kMostStops);
}

}  // namespace

Course::Course(Testcase testcase, std::span<const Event> events, const Conflicts& conflicts,
               Rng& rng)
    : testcase_(std::move(testcase)) {
  const std::vector<Switch> planned = std::exchange(testcase_.schedule.switches, {});
  for (uint32_t order = 0; order < events.size() && fired_at_.size() < planned.size(); ++order) {
    if (events[order].kind != REPRISE_EVENT_TRIGGER || events[order].value >= planned.size())
      continue;
    testcase_.schedule.switches.push_back(planned[events[order].value]);
    fired_at_.push_back(order);
    paths_.push_back(hash_pair(paths_.back(), events[order].site));
  }

  std::vector<Stop> calls;
  for (const Conflicts::Operation& operation : conflicts.operations()) {
    const Causality::Task& task = conflicts.causality().task(operation.task);
    if (operation.kind == REPRISE_EVENT_CHOICE && events[operation.order].value >> 32 > 1) {
      choices_.push_back(
          {operation.at, operation.order, task.id, 0, events[operation.order].value});
    } else if (conflicts.is_contended(operation)) {
      const bool is_nested =
          operation.kind >= REPRISE_EVENT_LOCK && operation.held != Conflicts::kNone;
      (operation.kind == REPRISE_EVENT_SYSCALL ? calls : contended_)
          .push_back({operation.at, operation.order, task.id, operation.object, task.first_site,
                      is_nested});
    }
  }
  if (contended_.empty()) contended_ = std::move(calls);
  keep_stretch(contended_, rng);
  keep_stretch(choices_, rng);
}

size_t Course::switches_before(uint32_t order) const {
  return std::ranges::lower_bound(fired_at_, order) - fired_at_.begin();
}

Testcase Course::up_to(uint32_t order) const {
  Testcase testcase = testcase_;
  testcase.schedule.switches.resize(switches_before(order));
  return testcase;
}

std::vector<uint16_t> Course::pick_tasks(const Stop& anchor, bool any_object, Rng& rng) const {
  std::vector<const Stop*> others;
  std::set<uint16_t> seen = {anchor.task};
  for (const Stop& stop : contended_) {
    if ((any_object || stop.object == anchor.object) && seen.insert(stop.task).second) {
      others.push_back(&stop);
    }
  }
  for (size_t i = others.size(); i > 1; --i) std::swap(others[i - 1], others[rng.below(i)]);
  std::set<uint64_t> kinds = {anchor.value};
  std::vector<uint16_t> tasks = {anchor.task}, alike;
  for (const Stop* stop : others)
    (kinds.insert(stop->value).second ? tasks : alike).push_back(stop->task);
  tasks.insert(tasks.end(), alike.begin(), alike.end());
  tasks.resize(std::min<size_t>(tasks.size(), rng.between(2, kMostScrambledTasks)));
  return tasks;
}

Testcase Course::scramble(Rng& rng) const {
  const Stop& anchor = rng.pick(contended_);
  const bool any_object = !rng.one_in(4);
  const std::vector<uint16_t> tasks = pick_tasks(anchor, any_object, rng);
  const uint32_t start = rng.one_in(3) ? anchor.order : 0;
  Testcase testcase = up_to(start);
  if (tasks.size() < 2) return testcase;

  const size_t per_task =
      std::min(size_t{1} << rng.below(5), kMostScrambledSwitches / tasks.size());
  for (size_t own = 0; own < tasks.size(); ++own) {
    std::vector<Point> points;
    for (const Stop& stop : contended_) {
      if (stop.task != tasks[own] || stop.order < start) continue;
      if (any_object || stop.object == anchor.object) points.push_back(stop.at);
    }
    // A switch at every point would always give the same order.
    const size_t count = std::min(per_task, (points.size() + rng.below(2)) / 2);
    for (size_t i = 0; i < count; ++i) {
      std::swap(points[i], points[i + rng.below(points.size() - i)]);
      const uint16_t to = tasks[(own + rng.between(1, tasks.size() - 1)) % tasks.size()];
      testcase.schedule.switches.push_back({points[i], 0, tasks[own], to});
    }
  }
  return testcase;
}

Testcase Course::gather(Rng& rng) const {
  const bool at_locks = rng.one_in(3) && std::ranges::any_of(contended_, &Stop::is_nested);
  std::set<Point> points;
  for (size_t left = at_locks ? 0 : rng.between(1, kMostGatheringPoints); left > 0; --left) {
    points.insert(rng.pick(contended_).at);
  }
  const uint32_t start = rng.one_in(3) ? rng.pick(contended_).order : 0;
  Testcase testcase = up_to(start);
  std::vector<Switch>& switches = testcase.schedule.switches;
  std::set<uint16_t> stopped;
  for (const Stop& stop : contended_) {
    if (stop.order < start || switches.size() >= REPRISE_MAX_STEERS) continue;
    if (at_locks ? stop.is_nested && stopped.insert(stop.task).second : points.contains(stop.at)) {
      switches.push_back({stop.at, 0, stop.task});
    }
  }
  return testcase;
}

Testcase Course::with_streak(const Stop& first, uint32_t option, size_t length) const {
  Testcase testcase = up_to(first.order);
  for (uint32_t i = 0; i < length; ++i) {
    testcase.schedule.switches.push_back(
        {{first.at.site, first.at.hit + i}, 0, first.task, 0, option + 1});
  }
  return testcase;
}

Testcase Course::choose_otherwise(AttemptCounts& attempts, Rng& rng) const {
  const Stop& stop = rng.pick(choices_);
  const uint32_t count = stop.value >> 32;
  for (uint32_t option = 0; option < count && count <= kMostSweptOptions; ++option) {
    const uint64_t constant = hash_pair(stop.at.site, option);
    if (attempts.staleness(constant) != 0) continue;
    attempts.add(constant);
    const auto is_alike = [&](const Stop& other) {
      return other.task == stop.task && other.at.site == stop.at.site;
    };
    return with_streak(*std::ranges::find_if(choices_, is_alike), option, kLongestStreak);
  }
  const auto taken = static_cast<uint32_t>(stop.value);
  const uint32_t other = (taken + rng.between(1, count - 1)) % count;
  if (rng.one_in(2)) return with_streak(stop, other, 1);
  return with_streak(stop, rng.one_in(2) ? taken : other, kLongestStreak >> rng.below(6));
}

}  // namespace reprise
