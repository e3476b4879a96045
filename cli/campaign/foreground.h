#pragma once

#include <optional>

#include "campaign/database/runs.h"
#include "campaign/node.h"
#include "cli/command.h"

/// What the commands that run agents in the foreground share.
namespace reprise::campaign {

/// The options of every such command.
struct HostArguments {
  uint64_t jobs = 1;
  std::string accel = "auto";

  void declare(Command& command);
  /// Throws UsageError for a bad value.
  void apply(Settings& settings) const;
};

/// From then on, SIGINT and SIGTERM only end `wait_for_signal`.
void catch_stop_signals();

/// True, and at once, if such a signal has come.
bool wait_for_signal(double seconds);

/// Stops the agents and returns `exit_code`, or exits with it if one cannot be interrupted.
int leave(std::optional<Node>& node, double patience_seconds, int exit_code);

/// Calls `meanwhile`, which may start `node`, until the run is over or a signal comes. Then says
/// what came of it, and leaves with the exit code for that.
int follow_run(
    const Site& site, uint32_t number, std::optional<Node>& node,
    const std::function<void()>& meanwhile = [] {});

/// Throws UsageError unless it is a number of seconds that a run can have.
double checked_budget(double seconds);

}  // namespace reprise::campaign
