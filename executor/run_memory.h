#pragma once

#include "hypervisor/guest_memory.h"
#include "model/executor.h"

namespace reprise {

// What passes through the memory of agents/abi/shared.h: a test case in, observations out. Each
// count that the guest supplies is read once and clamped.

/// Into a guest that is at its snapshot. A longer input is cut at `max_input_bytes`.
void inject(GuestMemory& memory, const Testcase& testcase, size_t max_input_bytes,
            const RunOptions& options, unsigned extra_watch);

std::vector<Feature> read_features(const GuestMemory& memory);
std::vector<Comparison> read_comparisons(const GuestMemory& memory);
void append_events(const GuestMemory& memory, std::vector<Event>& events);

}  // namespace reprise
