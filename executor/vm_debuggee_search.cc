// VmDebuggee's search for breakpoints and watched writes, in both directions.
#include <algorithm>

#include "executor/vm_debuggee.h"

namespace reprise {

DebugStop VmDebuggee::resume(const StopConditions& conditions) {
  locate_breakpoints(conditions);
  while (!at_end()) {
    if (position_.steps == 0 ||
        (conditions.breakpoints.empty() && conditions.watchpoints.empty())) {
      const Position from = position_;
      const std::optional<uint64_t> suspect = run_to_suspect(conditions, kNever);
      if (!suspect) continue;
      seek(std::max(from, Position{*suspect, 0}));
      if (position_ > from && is_breakpoint(conditions)) return describe(Reason::breakpoint);
    }
    if (const auto hit = step_to_hit(conditions, kNever)) {
      return describe(hit->reason, hit->watch_address);
    }
  }
  return describe(Reason::end);
}

DebugStop VmDebuggee::resume_back(const StopConditions& conditions) {
  locate_breakpoints(conditions);
  const Position from = position_;
  std::vector<uint64_t> suspects;
  restart();
  while (position_.mark <= from.mark && !at_end()) {
    const std::optional<uint64_t> suspect = run_to_suspect(conditions, from.mark + 1);
    if (suspect) suspects.push_back(*suspect);
  }
  for (; !suspects.empty(); suspects.pop_back()) {
    const std::optional<Hit> hit = last_hit_after(suspects.back(), conditions, from);
    if (!hit) continue;
    seek(hit->position);
    return describe(hit->reason, hit->watch_address);
  }
  return rewind();
}

/// Among the steps between `mark` and the next. A watched write counts as just before it.
std::optional<VmDebuggee::Hit> VmDebuggee::last_hit_after(uint64_t mark,
                                                          const StopConditions& conditions,
                                                          Position before) {
  seek({mark, 0});
  std::optional<Hit> last;
  if (position_ < before && is_breakpoint(conditions)) last = Hit{position_};
  while (position_.mark == mark && position_ < before && !at_end()) {
    std::optional<Hit> hit = step_to_hit(conditions, mark == before.mark ? before.steps : kNever);
    if (!hit) break;
    if (hit->reason == Reason::watchpoint) {
      const auto steps = runner_.guest().memory().read<uint64_t>(REPRISE_IN_CONTROL(debug.steps));
      hit->position = {mark, position_.mark == mark ? steps - 1 : steps};
      last = hit;
    }
    if (position_.mark == mark && position_ < before && is_breakpoint(conditions)) {
      last = Hit{position_};
    }
  }
  return last;
}

/// Watched values start from what they are now.
reprise_debug VmDebuggee::orders_for(const StopConditions& conditions) const {
  reprise_debug orders{.pid = conditions.pid};
  const std::optional<GuestTask> process =
      conditions.watchpoints.empty() ? std::nullopt : find_process(conditions.pid);
  for (const Watchpoint& watch : conditions.watchpoints) {
    for (uint64_t done = 0; done < watch.size && orders.watch_count < REPRISE_MAX_WATCHES;
         done += 8) {
      const uint64_t size = std::min<uint64_t>(8, watch.size - done);
      Bytes value = process ? process->read(watch.address + done, size) : Bytes();
      value.resize(8);
      orders.watches[orders.watch_count++] = {watch.address + done, size,
                                              load<uint64_t>(value.data())};
    }
  }
  orders.breakpoint_count =
      std::min<size_t>(conditions.breakpoints.size(), REPRISE_MAX_BREAKPOINTS);
  std::copy_n(conditions.breakpoints.begin(), orders.breakpoint_count, orders.breakpoints);
  return orders;
}

bool VmDebuggee::is_breakpoint(const StopConditions& conditions) const {
  const DebugStop here = describe(Reason::step);
  return !at_end() && here.pid == conditions.pid &&
         std::ranges::count(conditions.breakpoints, here.pc) != 0;
}

/// Steps until a hit, the next mark or `step_limit`.
std::optional<VmDebuggee::Hit> VmDebuggee::step_to_hit(const StopConditions& conditions,
                                                       uint64_t step_limit) {
  reprise_debug orders = orders_for(conditions);
  orders.stop_steps = step_limit;
  orders.stop_mark = position_.mark + 1;
  advance(orders);
  if (at_end()) return std::nullopt;
  if (stop_.report.code != 0) return Hit{position_, Reason::watchpoint, stop_.report.address};
  if (is_breakpoint(conditions)) return Hit{position_};
  return std::nullopt;
}

/// Runs freely until something may have happened, and returns the mark that starts that stretch.
/// The run is then at the following mark, or at its end.
std::optional<uint64_t> VmDebuggee::run_to_suspect(const StopConditions& conditions,
                                                   uint64_t mark_limit) {
  reprise_debug orders = orders_for(conditions);
  orders.stop_mark = mark_limit;
  plant();
  advance(orders);
  lift();
  const uint64_t mark = position_.mark;
  if (stop_.is(REPRISE_STOP_BREAKPOINT)) {
    // Execute the instruction again. If the `hlt` was the program's own, it now faults as it would.
    const bool ours = describe(Reason::step).pid == conditions.pid;
    runner_.guest().write(REPRISE_IN_CONTROL(report.code), int32_t{1});
    orders = orders_for(conditions);
    orders.stop_mark = mark + 1;
    advance(orders);
    if (ours || (!at_end() && stop_.report.code != 0)) return mark;
    return std::nullopt;
  }
  if (!at_end()) return stop_.report.code != 0 ? std::optional(mark - 1) : std::nullopt;
  // No mark follows the last stretch, so compare here.
  const reprise_debug last = orders_for(conditions);
  const auto known = runner_.guest().memory().read<reprise_debug>(REPRISE_IN_CONTROL(debug));
  for (uint32_t i = 0; i < last.watch_count; ++i) {
    if (last.watches[i].value != known.watches[i].value) return mark;
  }
  return std::nullopt;
}

/// Code comes from the page cache, where it lies at the same place throughout the run. A process
/// that does not exist yet will be a fork of one that does, or will run a file that one has mapped.
void VmDebuggee::locate_breakpoints(const StopConditions& conditions) {
  breakpoint_sites_.clear();
  if (conditions.breakpoints.empty()) return;
  const std::optional<GuestTask> process = find_process(conditions.pid);
  for (const GuestTask& task :
       process ? std::vector{*process} : GuestTask::scheduled(runner_.kernel())) {
    for (const uint64_t address : conditions.breakpoints) {
      if (const auto site = task.locate_code(address)) breakpoint_sites_.push_back(*site);
    }
  }
}

void VmDebuggee::plant() {
  Guest& guest = runner_.guest();
  for (const PhysicalAddress site : breakpoint_sites_) {
    if (planted_.emplace(site, guest.memory().read<uint8_t>(site)).second)
      guest.write(site, kHaltOpcode);
  }
  guest.write(REPRISE_IN_CONTROL(limits.breakpoints_planted), uint32_t{!planted_.empty()});
}

void VmDebuggee::lift() {
  Guest& guest = runner_.guest();
  for (const auto& [site, original] : planted_) guest.write(site, original);
  planted_.clear();
  guest.write(REPRISE_IN_CONTROL(limits.breakpoints_planted), uint32_t{0});
}

}  // namespace reprise
