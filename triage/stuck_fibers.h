#pragma once

#include "triage/diagnosis.h"

namespace reprise {

/// The goroutines or tokio tasks that the end of a run's output calls blocked for ever. Each stack
/// starts where the program called the library that it waits in.
std::vector<TaskStack> find_stuck_fibers(const Outcome& outcome, Symbolizer& symbolizer);

}  // namespace reprise
