#include "triage/portable_plan.h"

#include <algorithm>

#include "agents/abi/shared.h"
#include "base/error.h"
#include "base/log.h"
#include "triage/event_places.h"
#include "triage/stored_finding.h"

namespace reprise {
namespace {

constexpr size_t kMostChoices = 32;
constexpr std::string_view kSwitchAction = "switch";

struct PassedSite {
  uint64_t site = 0;
  SiteName name;
  uint32_t arrivals = 0;
};

/// In order of first arrival. Two programs may have sites at the same address.
std::vector<PassedSite> passed_sites(const Outcome& run, Symbolizer& symbolizer,
                                     std::vector<size_t>* site_of_event = nullptr) {
  const EventPlaces places(run, symbolizer);
  std::vector<PassedSite> sites;
  std::map<std::pair<uint64_t, std::string>, size_t> numbers;
  std::map<std::tuple<std::string, uint32_t, uint32_t, uint32_t>, uint32_t> ordinals;
  std::map<uint64_t, uint32_t> arrivals;
  uint32_t pid = 0;
  for (size_t i = 0; i < run.events.size(); ++i) {
    const uint64_t site = run.events[i].site;
    auto kind = static_cast<uint32_t>(run.events[i].kind);
    if (kind == REPRISE_EVENT_TASK) pid = REPRISE_TASK_PID(site);
    if (!reprise_is_arrival(kind)) continue;
    // A plan may come from a program that logged every lock operation alike.
    if (reprise_is_sync(kind)) kind = REPRISE_EVENT_SYNC;
    SiteName name{.number = site, .event = kind};
    if (is_code_site(site)) {
      const Frame frame = places.frame_at(places.process_at(pid, i), site);
      name = {0,
              printable(fs::path(frame.module).filename().native()),
              printable(frame.function),
              frame.function_line,
              frame.line,
              frame.column,
              kind};
    }
    const auto [number, is_new] = numbers.try_emplace({site, name.module}, sites.size());
    if (is_new && is_code_site(site)) {
      name.ordinal = ordinals[{name.function, name.line, name.column, kind}]++;
    }
    if (is_new) sites.push_back({site, std::move(name)});
    sites[number->second].arrivals = ++arrivals[site];
    if (site_of_event != nullptr) site_of_event->resize(i + 1, number->second);
  }
  return sites;
}

/// A task that never leaves the CPU has no moment, and so no known mappings. A switch gives it one,
/// and changes nothing where there is no other task.
Outcome run_with_mappings(Testcase testcase, Executor& executor) {
  Outcome run = executor.run(testcase, kRecordingOptions);
  const auto in_code = std::ranges::find_if(run.events, [](const Event& event) {
    return reprise_is_arrival(event.kind) && is_code_site(event.site);
  });
  if (!run.moments.empty() || !run.tasks.empty() || in_code == run.events.end()) return run;
  testcase.schedule.switches.push_back({{in_code->site}});
  return executor.run(testcase, kRecordingOptions);
}

int64_t gap(int64_t a, int64_t b) { return std::abs(a - b); }

/// How unlike two sites are; nothing if one cannot stand for the other.
std::optional<int64_t> unlikeness(const SiteName& old, const SiteName& now) {
  constexpr int64_t kOtherFunction = 1000;
  if (old.number != now.number) return std::nullopt;
  int64_t lines = gap(old.line, now.line);
  if (old.function == now.function) {
    lines = gap(int64_t{old.line} - old.function_line, int64_t{now.line} - now.function_line);
  } else if (old.module != now.module) {
    return std::nullopt;
  }
  // A statement that an edit has moved keeps its column.
  return (old.function != now.function) * kOtherFunction + 2 * lines +
         8 * (old.column != now.column) + 8 * (old.event != now.event) +
         gap(old.ordinal, now.ordinal);
}

std::vector<Point> points_like(const PortableTrigger& trigger,
                               const std::vector<PassedSite>& sites) {
  std::vector<std::pair<int64_t, Point>> ranked;
  for (const PassedSite& site : sites) {
    const std::optional<int64_t> distance = unlikeness(trigger.site, site.name);
    if (!distance) continue;
    for (uint32_t hit = 1; hit <= site.arrivals; ++hit) {
      ranked.push_back({*distance + 3 * gap(hit, trigger.hit), {site.site, hit}});
    }
    // Later arrivals than these are not recorded.
    if (site.arrivals >= REPRISE_EVENTS_PER_SITE && trigger.hit > site.arrivals) {
      ranked.push_back({*distance, {site.site, trigger.hit}});
    }
  }
  std::ranges::sort(ranked);
  std::vector<Point> points;
  for (size_t i = 0; i < ranked.size() && i < kMostChoices; ++i) points.push_back(ranked[i].second);
  return points;
}

/// By trigger index: switches, then faults. Each site is still a number.
std::vector<PortableTrigger> triggers_of(const Testcase& testcase) {
  std::vector<PortableTrigger> triggers;
  triggers.reserve(testcase.schedule.switches.size() + testcase.faults.size());
  for (const auto& [at, delay_us, task, to, option] : testcase.schedule.switches) {
    triggers.push_back({std::string(kSwitchAction), delay_us, {at.site}, at.hit, task, to, option});
  }
  for (const auto& [kind, at, value] : testcase.faults) {
    triggers.push_back({std::string(fault_name(kind)), value, {at.site}, at.hit});
  }
  return triggers;
}

}  // namespace

bool depends_on_addresses(const Testcase& testcase) {
  return std::ranges::any_of(triggers_of(testcase), [](const PortableTrigger& trigger) {
    return is_code_site(trigger.site.number);
  });
}

PortablePlan make_portable(const Testcase& testcase, const Outcome& run, Symbolizer& symbolizer) {
  const std::vector<PortableTrigger> triggers = triggers_of(testcase);
  PortablePlan plan{.priorities = testcase.schedule.priorities, .entropy = testcase.entropy};
  if (triggers.empty()) return plan;
  std::vector<size_t> site_of_event;
  const std::vector<PassedSite> sites = passed_sites(run, symbolizer, &site_of_event);

  std::vector<bool> added(triggers.size());
  const auto add = [&](size_t index, size_t events_before) {
    for (size_t i = std::min(events_before, site_of_event.size()); i-- > 0 && !added[index];) {
      const PassedSite& passed = sites[site_of_event[i]];
      if (passed.site != triggers[index].site.number) continue;
      plan.triggers.emplace_back(triggers[index]).site = passed.name;
      added[index] = true;
    }
  };
  for (size_t i = 0; i < run.events.size(); ++i) {
    const Event& event = run.events[i];
    if (event.kind == REPRISE_EVENT_TRIGGER && event.value < triggers.size()) add(event.value, i);
  }
  // The others may have fired after the log was full.
  for (size_t i = 0; i < triggers.size() && run.events.size() >= REPRISE_MAX_EVENTS; ++i) {
    add(i, run.events.size());
  }
  return plan;
}

AimedPlan::AimedPlan(Bytes input, const PortablePlan& plan, Executor& executor,
                     Symbolizer& symbolizer)
    : base_{.input = std::move(input), .schedule = {plan.priorities}, .entropy = plan.entropy} {
  for (const PortableTrigger& trigger : plan.triggers) {
    if (trigger.action != kSwitchAction && !fault_named(trigger.action)) {
      throw UsageError(fmt::format("unknown fault `{}`", printable(trigger.action)));
    }
    std::vector<Point> points =
        points_like(trigger, passed_sites(run_with_mappings(best(), executor), symbolizer));
    if (points.empty()) continue;
    triggers_.push_back(trigger);
    choices_.push_back(std::move(points));
  }
}

Testcase AimedPlan::testcase(std::span<const size_t> picks) const {
  Testcase aimed = base_;
  for (size_t i = 0; i < picks.size(); ++i) {
    const Point at = choices_[i][picks[i]];
    const PortableTrigger& trigger = triggers_[i];
    if (const std::optional<FaultKind> kind = fault_named(trigger.action)) {
      aimed.faults.push_back({*kind, at, trigger.value});
    } else {
      aimed.schedule.switches.push_back(
          {at, static_cast<uint32_t>(trigger.value), trigger.task, trigger.to, trigger.option});
    }
  }
  return aimed;
}

}  // namespace reprise
