#pragma once

#include "hypervisor/kvm/cpu_state.h"
#include "hypervisor/ram.h"
#include "model/target_settings.h"

namespace reprise {

/// A guest stopped at its harness entry. It has no devices, so RAM and the CPU are all of it.
struct Snapshot {
  TargetSettings settings;
  std::string kernel_release;
  RamImage ram;
  CpuState cpu;
};

}  // namespace reprise
