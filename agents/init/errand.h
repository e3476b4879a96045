#pragma once

#include "agents/init/network.h"
#include "agents/init/plan.h"

namespace reprise::init {

/// Starts a process that carries out the host's errand (agents/abi/errand.h), as root, with the
/// folder, the environment and the network of `harness`.
void start_errand(const Program& harness, const Network& network);

}  // namespace reprise::init
