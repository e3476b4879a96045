#include "hypervisor/kvm/dirty_ring.h"

#include <sys/mman.h>

#include "hypervisor/kvm/ioctl.h"

namespace reprise {
namespace {

// KVM_DIRTY_GFN_F_*, which some releases of the header define with a macro that they do not export.
constexpr uint32_t kEntryDirty = 1;
constexpr uint32_t kEntryReset = 2;

kvm_dirty_gfn& ring_entry(const Mapping& ring, uint32_t position) {
  const size_t entries = ring.size() / sizeof(kvm_dirty_gfn);
  return reinterpret_cast<kvm_dirty_gfn*>(ring.data())[position & (entries - 1)];
}

}  // namespace

DirtyRing::DirtyRing(const Vm& vm, const Fd& vcpu, GuestMemory& memory)
    : vm_(vm),
      memory_(memory),
      ring_(vm.dirty_ring_entries() * sizeof(kvm_dirty_gfn), PROT_READ | PROT_WRITE, MAP_SHARED,
            vcpu.get(), KVM_DIRTY_LOG_PAGE_OFFSET * kPageBytes) {}

void DirtyRing::collect() {
  for (; collected_ - released_ < vm_.dirty_ring_entries(); ++collected_) {
    const kvm_dirty_gfn& entry = ring_entry(ring_, collected_);
    if (!(__atomic_load_n(&entry.flags, __ATOMIC_ACQUIRE) & kEntryDirty)) return;
    memory_.mark_dirty(entry.offset + (entry.slot == 0 ? 0 : kLowRamLimit / kPageBytes));
  }
}

void DirtyRing::protect_all() {
  collect();
  for (; released_ != collected_; ++released_) {
    __atomic_store_n(&ring_entry(ring_, released_).flags, kEntryReset, __ATOMIC_RELEASE);
  }
  // Recent kernels stop early when a signal is pending.
  while (ring_entry(ring_, released_ - 1).flags & kEntryReset) {
    REPRISE_IOCTL(vm_.fd(), KVM_RESET_DIRTY_RINGS, 0);
  }
}

}  // namespace reprise
