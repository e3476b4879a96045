#pragma once

#include "hypervisor/guest_memory.h"
#include "hypervisor/kvm/cpu_state.h"
#include "model/target_settings.h"

namespace reprise {

/// Runs the guest in `memory` from `entry` until its harness asks for the snapshot. `memory` and
/// the result are then that snapshot. Throws UsageError, with the end of the console, if the guest
/// fails or never gets there.
CpuState boot_to_snapshot(GuestMemory& memory, const EntryPoint& entry,
                          const TargetSettings& settings);

}  // namespace reprise
