#include "hypervisor/kvm/dirty_bitmap.h"

#include <sys/mman.h>

#include <algorithm>

#include "hypervisor/kvm/ioctl.h"

namespace reprise {

DirtyBitmap::DirtyBitmap(uint64_t ram_bytes)
    : ram_(ram_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE),
      vm_(REPRISE_IOCTL(kvm_.fd(), KVM_CREATE_VM, 0)),
      bits_(ram_bytes / kPageBytes / 64) {
  kvm_enable_cap manual{.cap = KVM_CAP_MANUAL_DIRTY_LOG_PROTECT2,
                        .args = {KVM_DIRTY_LOG_MANUAL_PROTECT_ENABLE}};
  REPRISE_IOCTL(vm_, KVM_ENABLE_CAP, &manual);
  kvm_userspace_memory_region region{0, KVM_MEM_LOG_DIRTY_PAGES, kHighRamStart, ram_bytes,
                                     reinterpret_cast<uintptr_t>(ram_.data())};
  REPRISE_IOCTL(vm_, KVM_SET_USER_MEMORY_REGION, &region);
}

bool DirtyBitmap::any_dirty() {
  kvm_dirty_log log{.dirty_bitmap = bits_.data()};
  REPRISE_IOCTL(vm_, KVM_GET_DIRTY_LOG, &log);
  return std::ranges::any_of(bits_, [](uint64_t word) { return word != 0; });
}

}  // namespace reprise
