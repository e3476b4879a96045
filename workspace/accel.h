#pragma once

#include <optional>

#include "hypervisor/emulated_host/emulated_host.h"

namespace reprise {

/// Throws UsageError unless it is a value of the --accel flag.
void check_accel_flag(const std::string& flag);

/// Resolves the --accel flag ("" counts as "auto") to "kvm" or "emulated", and says why if `auto`
/// means `emulated`. Throws HostError if `kvm` was asked for and is unfit.
std::string resolved_accel(const std::string& flag);

/// An emulated host with room for one guest of this size, to run this program with `arguments`.
EmulatedHostOptions emulated_host_for(uint64_t guest_bytes, std::vector<std::string> arguments);

/// What Engine's constructor takes.
std::optional<EmulatedHostOptions> engine_host(const std::string& accel, uint64_t guest_bytes);

}  // namespace reprise
