#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace reprise {

struct CpuidLeaf {
  uint32_t function = 0;
  uint32_t index = 0;
  uint32_t eax = 0;
  uint32_t ebx = 0;
  uint32_t ecx = 0;
  uint32_t edx = 0;
};
using CpuProfile = std::vector<CpuidLeaf>;

/// x87, SSE and AVX state.
inline constexpr uint64_t kXcr0 = 7;
inline constexpr uint32_t kXsaveBytes = 832;

/// The CPU that every guest sees, whatever the host's: x86-64-v3 with AES, and nothing that could
/// differ between two runs (RDRAND, RDSEED, RDTSCP, the optimised forms of XSAVE).
CpuProfile standard_cpu_profile();

/// The names of the features in `profile` that `host` lacks.
std::vector<std::string> missing_features(const CpuProfile& profile, const CpuProfile& host);

}  // namespace reprise
