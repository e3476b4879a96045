#pragma once

#include "report/history.h"
#include "workspace/analysis/builds.h"

namespace reprise {

/// Looks for a known finding in the build that can show it. The result is `fixed` only on evidence:
/// if this build could not have shown the fault, it is `unclear`, and its summary says why.
/// `precedent.inputs` is not empty.
Recheck look_for(const Precedent& precedent, TargetBuilds& builds, uint64_t most_runs);

/// `kept` as it stands for the target of this name.
Precedent precedent_of(const KeptFinding& kept, const std::string& target);

/// Empty unless the names are known and differ.
std::string doubt_about_target(const std::string& found_in, const std::string& target);

}  // namespace reprise
