#pragma once

#include "base/files.h"

namespace reprise {

/// The running program.
fs::path own_executable();

/// The guest agents, the harness runtime and the bundled targets: `lib/reprise` beside the program
/// (a build tree) or one level up (an installation, or a test program in a build tree).
fs::path resource_folder();

/// $XDG_CACHE_HOME/reprise. Everything in it can be rebuilt.
fs::path cache_folder();

}  // namespace reprise
