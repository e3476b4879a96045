#pragma once

#include <map>

#include "campaign/database/findings.h"
#include "campaign/settings.h"
#include "campaign/views/page.h"

namespace reprise::campaign {

/// A campaign as its database has it now.
struct Status {
  struct SetAside {
    std::string task;
    uint32_t run = 0;
    std::string type;
    std::string reason;
  };
  struct Worker {
    std::string name;
    std::string agents;
    std::string task_type;  ///< Empty if it is idle.
  };

  std::string campaign;
  std::vector<Run> runs;                       ///< The latest, newest first.
  std::map<std::string, uint64_t> run_counts;  ///< By state, of all.
  /// Each target's results in those runs, oldest first, with the run's number.
  std::map<std::string, std::vector<std::pair<uint32_t, TargetResult>>> history;
  std::vector<DistinctFinding> findings;                               ///< As of the last report.
  std::vector<std::pair<std::string, PackedFinding>> sightings;        ///< With the target.
  std::map<std::pair<std::string, std::string>, uint64_t> open_tasks;  ///< By agent and state.
  std::vector<SetAside> set_aside;
  std::vector<Worker> workers;

  /// Null if there is none.
  const Run* active() const;
  const Run* last_reported() const;
};

Status read_status(const Ledger& ledger);

std::string status_json(const Status& status);
/// In Prometheus's text format.
std::string status_metrics(const Status& status);
/// The dashboard. Its links lead to reports/RUN/.
Page status_page(const Status& status, const Settings& settings, int64_t now);

}  // namespace reprise::campaign
