#pragma once

#include <optional>

#include "campaign/database/ledger.h"

/// A campaign has one active run at a time, `running` or `paused`. Later ones are `waiting`. A run
/// ends as `finished`, `failed` or `cancelled`.
namespace reprise::campaign {

struct Run {
  uint32_t number = 0;
  std::string occasion;
  std::string state;
  int64_t started_ms = 0;
  int64_t ended_ms = 0;
  Plan plan;
  Progress progress;

  bool is_over() const { return ended_ms != 0; }
};

/// Makes the campaign known, and returns when it first was, in seconds since 1970.
int64_t register_campaign(const Ledger& ledger);

/// Each of these four is a transaction, and returns the run's number.
///
/// A run for the same occasion and plan that still waits is used again. A `trigger` that is not
/// empty gets one run, however often it is asked for.
uint32_t start_run(const Ledger& ledger, const std::string& occasion, const Plan& plan,
                   const std::string& trigger = "");
/// They act on the active run, and throw UsageError if there is none.
uint32_t pause_run(const Ledger& ledger);
uint32_t resume_run(const Ledger& ledger);
uint32_t cancel_run(const Ledger& ledger);

std::optional<Run> find_run(const Ledger& ledger, uint32_t number);
std::optional<Run> active_run(const Ledger& ledger);
/// Newest first.
std::vector<Run> latest_runs(const Ledger& ledger, uint32_t count);

/// The rest are parts of a transaction, which must hold the ledger's lock.
void save_run(const Ledger& ledger, const Run& run);
/// Also cancels its open tasks, and lets the next run start.
void end_run(const Ledger& ledger, uint32_t number, const std::string& state);

}  // namespace reprise::campaign
