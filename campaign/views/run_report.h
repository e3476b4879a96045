#pragma once

#include <map>

#include "campaign/database/findings.h"

namespace reprise::campaign {

struct RunReport {
  std::string campaign;
  Run run;
  std::vector<Project> projects;
  std::vector<TargetResult> results;
  std::vector<DistinctFinding> findings;
  /// Met by the named target, which could not be examined afterwards. They count as open.
  std::vector<std::pair<std::string, PackedFinding>> unexamined;
  /// From a target and an id to the finding's folder, relative to the report.
  std::map<std::pair<std::string, std::string>, std::string> folders;
  /// From a ticket's key to the pages of its issues.
  std::map<std::string, std::vector<std::string>> issues;
};

Tally tally_of(const RunReport& report);

/// As "2 open findings (1 new), 1 fixed".
std::string tally_text(const Tally& tally);

/// Writes report.html, report.md and report.json, and ranking.json if there is a repository.
void write_run_report(const RunReport& report, const fs::path& folder);

}  // namespace reprise::campaign
