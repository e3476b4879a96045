#pragma once

#include "workspace/analysis/builds.h"

namespace reprise {

/// After a search: runs some entries of the queue in `folder` twice. If they differ, or if the
/// search saw runs that did, says so and names the cause. With `may_run` false it only does that.
void check_that_runs_repeat(const fs::path& folder, OpenBuild& build, bool search_saw_difference,
                            bool may_run);

}  // namespace reprise
