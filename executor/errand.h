#pragma once

#include "executor/runner.h"
#include "model/engine.pb.h"

namespace reprise {

/// Runs a test case up to the errand's time, then the errand (agents/abi/errand.h), and abandons
/// the run.
void run_errand(Runner& runner, const proto::EngineRequest::Errand& errand,
                proto::ErrandResult& result);

}  // namespace reprise
