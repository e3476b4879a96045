#pragma once

#include "campaign/agents/agent.h"

namespace reprise::campaign {

/// The `reprise` beside this program.
fs::path engine_program();

/// Runs it in `folder`, with this host's --accel, and calls `meanwhile` several times a second.
/// Returns true if it ran to its end, and false if the job's stop token ended it. A finding or a
/// missed goal is no failure. For any other, throws UsageError or HostError with its last words.
bool run_engine(
    const Job& job, std::vector<std::string> arguments, const fs::path& folder,
    const std::function<void()>& meanwhile = [] {});

}  // namespace reprise::campaign
