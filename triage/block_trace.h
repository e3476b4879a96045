#pragma once

#include "triage/diagnosis.h"

namespace reprise {

/// A listing of `run`, one event to a line: each block entered, memory access, lock operation,
/// system call, task change and trigger, with its function and source line. `run` was made with
/// EventDetail::trace and RunOptions::moments.
void write_block_trace(const Outcome& run, Symbolizer& symbolizer, int fd, const std::string& file);

}  // namespace reprise
