#pragma once

#include "report/report.h"

namespace reprise {

// The tables that the formats of a report share, as plain text.

EarlierRun as_earlier_run(const Report& report);
/// A table of this run and the earlier ones, the latest first.
std::vector<std::string> history_titles();
std::vector<std::vector<std::string>> history_rows(const Report& report);

using Facts = std::vector<std::pair<std::string, std::string>>;

/// What an auditor asks of a run.
Facts run_evidence(const Report& report);
Facts finding_evidence(const ReportedFinding& finding);

}  // namespace reprise
