#pragma once

#include "report/report.h"
#include "workspace/analysis/builds.h"

namespace reprise {

/// `regressions` beside a manifest. A harness, a variant or a manifest that is not target.toml has
/// a folder of its name in that.
fs::path regressions_folder(const Manifest& manifest);

/// In order of id; none if there is no such folder.
std::vector<KeptFinding> read_kept_findings(const fs::path& folder);

/// Looks for `kept` in the build that can show it.
Recheck recheck_kept(const KeptFinding& kept, TargetBuilds& builds, uint64_t most_runs);

/// "open", "fixed", "regressed" or "unclear".
std::string_view kept_status(const KeptFinding& kept, const Recheck& result);

/// One line for people, safe for a terminal.
std::string describe_recheck(const KeptFinding& kept, const Recheck& result);

}  // namespace reprise
