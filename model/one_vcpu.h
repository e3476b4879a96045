#pragma once

#include <algorithm>
#include <string_view>

namespace reprise {

inline constexpr std::string_view kWhyOneVcpu =
    "a guest has one vCPU, because two would race in real time, and runs would not repeat. Threads "
    "and processes are interleaved on the one, and `fuzz -j N` runs N guests";

/// Whether other tools take a count of CPUs under this key or option.
inline bool names_cpu_count(std::string_view name) {
  constexpr std::string_view kNames[] = {"vcpus", "vcpu",      "cpus",       "cpu",
                                         "smp",   "cores",     "cpu_count",  "num_cpus",
                                         "ncpus", "cpu-count", "vcpu_count", "vcpu-count"};
  return std::ranges::find(kNames, name) != std::end(kNames);
}

}  // namespace reprise
