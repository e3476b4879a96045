#pragma once

#include "workspace/analysis/report_arguments.h"

namespace reprise {

/// Leaves in `folder` what a later `analyze` needs: run.json and the snapshot. Call it before the
/// run writes anything. `started` is in seconds since 1970. Returns whether the build is new to
/// the folder.
bool record_run_start(const fs::path& folder, const std::string& target, const OpenBuild& build,
                      const std::string& accel, uint64_t started);

/// Looks for the target's kept findings in `build`, and logs each result. Those that it shows go
/// into `findings`, so that the search does not take them for news. Returns the results by id.
std::map<std::string, Recheck> run_regressions(const std::string& target, OpenBuild& build,
                                               const std::string& accel,
                                               const ReportArguments& arguments,
                                               FindingStore& findings);

}  // namespace reprise
