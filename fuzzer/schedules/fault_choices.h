#pragma once

#include "base/rng.h"
#include "model/target_settings.h"

namespace reprise {

/// The operation that a kind of fault makes fail. Nothing for those that stand where a switch can.
std::optional<reprise_chance> chance_for(FaultKind kind);

/// Whether `site` is that operation or, for the others, a system call.
bool suits_site(FaultKind kind, uint64_t site);

uint64_t random_fault_value(FaultKind kind, const TargetSettings& settings, Rng& rng);

}  // namespace reprise
