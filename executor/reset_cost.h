#pragma once

#include <cstdint>

namespace reprise {

/// The mean time of one round of a guest that only writes a byte in each of some pages.
struct ResetCost {
  double floor_us = 0;   ///< One KVM_RUN and a memcpy of each page: no logging, no CPU state.
  double reset_us = 0;   ///< One KVM_RUN and our reset.
  double bitmap_us = 0;  ///< What a dirty bitmap would add, in place of the ring.
};

/// Takes about `seconds`, on this process's KVM.
ResetCost measure_reset_cost(uint32_t dirty_pages, uint64_t ram_bytes, double seconds);

}  // namespace reprise
