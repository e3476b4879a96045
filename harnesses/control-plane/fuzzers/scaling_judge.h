// Sends requests to the scaler, and judges each step by the status before and after it.
#pragma once

#include "kit.h"

namespace plane {

inline constexpr char kScalingFuzzers[] =
    "scaling-states scaling-rollback scaling-health scaling-restoration";

inline constexpr char kPhasesInOrder[] =
    "Requested Validating Planning ResourceAllocating InstancePreparing Configuring Verifying "
    "Finalizing Completed";

/// POSTs to /v1/scaling/ROUTE.
void ask_scaler(const kit::Step& step, const std::string& route, const std::string& body);

/// Has the scaler write a backup, and remembers what it must hold.
void take_backup();
/// The text of the last one.
const std::string& last_backup();

}  // namespace plane
