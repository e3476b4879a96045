#pragma once

#include "binary/symbolizer.h"
#include "model/debuggee.h"

namespace reprise {

/// Lists the user-mode instructions of a run, from its start, each with its function and source
/// line. Returns false if the run has more than `limit`.
bool write_instruction_trace(Debuggee& debuggee, Symbolizer& symbolizer, uint64_t limit, int fd,
                             const std::string& file);

}  // namespace reprise
