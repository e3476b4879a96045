#pragma once

#include "base/mapping.h"
#include "hypervisor/guest_memory.h"
#include "hypervisor/kvm/vm.h"

namespace reprise {

/// KVM's list of the pages that the guest has written.
///
/// A page is listed at its first write and then stays writable, at no further cost, until
/// `protect_all`. Reading the list needs no ioctl, and nothing here depends on the size of RAM.
class DirtyRing {
 public:
  DirtyRing(const Vm& vm, const Fd& vcpu, GuestMemory& memory);

  /// Adds the pages listed since the last call to the memory's dirty set.
  void collect();
  /// Collects, empties the list and makes the next write to each page list it again.
  void protect_all();
  /// As of the last `collect`.
  bool is_half_full() const { return collected_ - released_ >= vm_.dirty_ring_entries() / 2; }

 private:
  const Vm& vm_;
  GuestMemory& memory_;
  Mapping ring_;
  uint32_t collected_ = 0;
  uint32_t released_ = 0;
};

}  // namespace reprise
