#pragma once

#include <vector>

#include "base/files.h"

namespace reprise {

/// Takes the hooks out of the standard library's code in `program`, and out of the code whose
/// source is in `plain_crates`, which are folders. Code that is inlined into other code keeps them.
///
/// rustc compiles a generic function in the crate that uses it, and instruments that crate whole.
/// In a service, most hooks would then lie in tokio and hyper: they would take most of each run,
/// fill the corpus with odd HTTP, and hide the service's own races among the runtime's accesses.
void remove_foreign_hooks(const fs::path& program, const std::vector<fs::path>& plain_crates);

}  // namespace reprise
