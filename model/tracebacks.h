#pragma once

#include "model/outcome.h"
#include "model/target_settings.h"

namespace reprise {

/// Servers in Python, Go and Rust catch a handler's failure, print it and carry on. If a service
/// did that in a run that is otherwise ok, this makes the run a crash. The message names the place
/// in the source and holds nothing from the input.
///
/// Does nothing for a harness, or if [input] says `tracebacks = false`.
void report_traceback(Outcome& outcome, const TargetSettings& settings);

}  // namespace reprise
