#include "fuzzer/races/course.h"

#include <algorithm>
#include <set>

namespace reprise {
namespace {

constexpr size_t kMostStops = 4096;
constexpr size_t kMostScrambledTasks = 8;
constexpr size_t kMostScrambledSwitches = 48;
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
  }

  std::vector<Stop> calls;
  for (const Conflicts::Operation& operation : conflicts.operations()) {
    const Causality::Task& task = conflicts.causality().task(operation.task);
    if (operation.kind == REPRISE_EVENT_CHOICE && events[operation.order].value >> 32 > 1) {
      choices_.push_back(
          {operation.at, operation.order, task.id, 0, events[operation.order].value});
    } else if (conflicts.is_contended(operation)) {
      (operation.kind == REPRISE_EVENT_SYSCALL ? calls : contended_)
          .push_back({operation.at, operation.order, task.id, operation.object, task.first_site});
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

Testcase Course::choose_otherwise(Rng& rng) const {
  const Stop& stop = rng.pick(choices_);
  const uint32_t count = stop.value >> 32;
  const uint32_t option = (static_cast<uint32_t>(stop.value) + rng.between(1, count - 1)) % count;
  Testcase testcase = up_to(stop.order);
  const size_t streak = rng.one_in(2) ? 1 : kLongestStreak >> rng.below(6);
  for (uint32_t i = 0; i < streak; ++i) {
    testcase.schedule.switches.push_back(
        {{stop.at.site, stop.at.hit + i}, 0, stop.task, 0, option + 1});
  }
  return testcase;
}

}  // namespace reprise
