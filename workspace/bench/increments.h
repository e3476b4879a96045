#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/executor.h"

namespace reprise {

/// Runs endings of `conversation` from the root snapshot and from an incremental one, in turns. One
/// row for each of several prefixes. Throws UsageError if the target sees too few messages in it.
nlohmann::ordered_json measure_increments(Executor& executor, ByteView conversation,
                                          double seconds);

}  // namespace reprise
