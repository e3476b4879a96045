#pragma once

#include <algorithm>
#include <compare>
#include <optional>

#include "agents/abi/abi.h"
#include "base/bytes.h"

namespace reprise {

/// A moment in a run: the `hit`th arrival (from 1) of any task at `site` (see abi.h).
struct Point {
  uint64_t site = 0;
  uint32_t hit = 1;
  auto operator<=>(const Point&) const = default;
};

/// The task that reaches `at` drops below every other task, as at a PCT change point. With a delay
/// it also sleeps, so that tasks which are waiting for a timer get their turn.
struct Switch {
  Point at;
  uint32_t delay_us = 0;
  /// Unless 0, the switch is *directed*: `at` counts only the arrivals of this thread or fiber.
  uint16_t task = 0;
  /// Unless 0, a directed switch also lifts this task above every other. Of several switches at
  /// one point, the last names the highest.
  uint16_t to = 0;
  /// Unless 0, `at` is a choice and no task moves: `task` takes this option, counted from 1.
  uint32_t option = 0;

  bool is_directed() const { return task != 0; }
  bool operator==(const Switch&) const = default;
};

/// Raises a task above the others from the start of the run, or from its creation.
struct Priority {
  uint32_t tid = 0;
  uint32_t level = 1;  ///< 1 to REPRISE_MAX_PRIORITY_LEVEL; other tasks have 0.
  bool operator==(const Priority&) const = default;
};

/// The runnable task with the highest priority runs; equals run in turn, each until it blocks.
struct Schedule {
  std::vector<Priority> priorities;
  std::vector<Switch> switches;

  bool is_directed() const { return std::ranges::any_of(switches, &Switch::is_directed); }
  bool operator==(const Schedule&) const = default;
};

/// Any reprise_action but REPRISE_SWITCH; abi.h says where each may stand and what `value` means.
using FaultKind = reprise_action;

struct Fault {
  FaultKind kind = REPRISE_KILL;
  Point at;
  uint64_t value = 0;
  bool operator==(const Fault&) const = default;
};

/// The names used in manifests and findings: "kill", "fail_write", ...
std::string_view fault_name(FaultKind kind);
std::optional<FaultKind> fault_named(std::string_view name);

/// With a snapshot, this decides everything about a run. Switches and faults beyond
/// REPRISE_MAX_TRIGGERS for any one task, directed switches beyond REPRISE_MAX_STEERS, and
/// priorities beyond REPRISE_MAX_PRIORITIES have no effect.
struct Testcase {
  Bytes input;
  Schedule schedule;
  std::vector<Fault> faults;
  uint64_t entropy = 0;
  /// A hint that changes no result, and is not stored: the test cases around this one have the same
  /// plan and the same first so many bytes, which is one of Outcome::boundaries. The executor then
  /// runs that prefix only once.
  uint32_t shared_prefix = 0;

  bool is_only_input() const {
    return schedule.priorities.empty() && schedule.switches.empty() && faults.empty() &&
           entropy == 0;
  }
  bool operator==(const Testcase& other) const {
    return input == other.input && schedule == other.schedule && faults == other.faults &&
           entropy == other.entropy;
  }
};

}  // namespace reprise
