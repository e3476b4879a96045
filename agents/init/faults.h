#pragma once

#include "agents/init/plan.h"

namespace reprise::init {

/// Carries out the faults on files and on the clock that the monitor has queued.
void carry_out_faults(const Plan& plan);

}  // namespace reprise::init
