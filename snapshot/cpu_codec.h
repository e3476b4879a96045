#pragma once

#include "hypervisor/kvm/cpu_state.h"
#include "model/snapshot.pb.h"

namespace reprise {

void encode(const CpuState& state, proto::CpuState& message);
CpuState decode(const proto::CpuState& message);

}  // namespace reprise
