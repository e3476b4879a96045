#pragma once

#include "campaign/agents/agent.h"

namespace reprise::campaign {

/// Removes the objects that no later run will ask for. It is for the end of a run, when no task is
/// between storing an object and recording it. A failure is only a warning.
void sweep_store(const Job& job);

}  // namespace reprise::campaign
