#pragma once

#include <unordered_map>

#include "hypervisor/guest_memory.h"
#include "hypervisor/kvm/cpu_state.h"

namespace reprise {

/// An incremental snapshot: how a guest in mid-run differs from its saved RAM, and its CPU.
class Increment {
 public:
  /// `memory` lists all its dirty pages.
  Increment(const GuestMemory& memory, CpuState cpu);

  /// Null if the page was as saved.
  const uint8_t* page(PageNumber number) const {
    const auto found = offsets_.find(number);
    return found == offsets_.end() ? nullptr : &contents_[found->second];
  }
  const std::vector<PageNumber>& pages() const { return pages_; }
  const CpuState& cpu() const { return cpu_; }

 private:
  std::vector<PageNumber> pages_;
  std::unordered_map<PageNumber, size_t> offsets_;
  Bytes contents_;
  CpuState cpu_;
};

}  // namespace reprise
