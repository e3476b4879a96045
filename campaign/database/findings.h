#pragma once

#include "campaign/database/runs.h"

namespace reprise::campaign {

std::vector<TrackedFinding> tracked_findings(const Ledger& ledger);

/// Records what `run` says of a finding. `aliases` are the ids that were merged into it. The same
/// fault keeps its key, whichever of the subject's targets met it. Needs the ledger's lock.
void track_finding(const Ledger& ledger, uint32_t run, TrackedFinding finding,
                   const std::vector<std::string>& aliases);

/// One fault, as the target that knows most of it has it.
struct DistinctFinding {
  TrackedFinding finding;
  std::vector<std::string> targets;

  bool is_open() const { return finding.status() != "fixed"; }
  bool is_new() const { return finding.status() == "new" || finding.status() == "regressed"; }
  /// Its name in the trackers.
  std::string ticket_key(const std::string& campaign) const;
};

/// The findings of the subjects in `run`'s plan, open ones first. One that no target looked for in
/// that run is `unverified`, unless it was already fixed.
std::vector<DistinctFinding> distinct_findings(std::vector<TrackedFinding> tracked, const Run& run);

}  // namespace reprise::campaign
