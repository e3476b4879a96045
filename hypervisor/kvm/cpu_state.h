#pragma once

#include "base/bytes.h"
#include "hypervisor/kvm/cpu_profile.h"

namespace reprise {

struct Msr {
  uint64_t index = 0;
  uint64_t value = 0;
  bool operator==(const Msr&) const = default;
};

/// All of a vCPU. Each byte field holds the KVM structure of that name, whose layout is kernel ABI.
struct CpuState {
  CpuProfile profile;
  Bytes regs;
  Bytes sregs;
  Bytes xsave;
  Bytes xcrs;
  Bytes debugregs;
  Bytes events;
  std::vector<Msr> msrs;
};

/// The names of the parts in which two states differ.
std::vector<std::string> differences(const CpuState& a, const CpuState& b);

/// Where a vCPU starts, in 64-bit mode with flat segments 0x10 and 0x18.
struct EntryPoint {
  uint64_t rip = 0;
  uint64_t rsi = 0;
  uint64_t cr3 = 0;
};

}  // namespace reprise
