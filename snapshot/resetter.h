#pragma once

#include "hypervisor/kvm/dirty_ring.h"
#include "hypervisor/kvm/vcpu.h"

namespace reprise {

/// How much of the CPU differs from the snapshot: general and segment registers only, or more.
enum class CpuChanges { registers, anything };

/// A part to leave out of one reset, to prove that `differences_from_snapshot` notices.
enum class Omission { nothing, one_page, one_register, vector_registers, msrs };

/// Returns a guest to its snapshot between runs.
///
/// A page that a run dirties stays writable and is compared after every run, because a write fault
/// costs as much as some twenty comparisons. This hot set only grows, so once the pages that joined
/// late have cost as much as faulting the early ones in again would, it is started afresh. A reset
/// therefore usually makes no ioctl for memory.
class Resetter {
 public:
  /// Loads `cpu` into `vcpu`. The other arguments must outlive it.
  Resetter(const Vm& vm, Vcpu& vcpu, GuestMemory& memory, CpuState cpu);

  /// Returns the number of pages that differed, which does not depend on earlier runs.
  uint32_t reset(CpuChanges changes, Omission omission = Omission::nothing);

  /// Call on Exit::dirty_ring_full.
  void make_room_in_ring();

  /// A hash of all RAM, relative to the snapshot, from the dirty pages alone.
  uint64_t ram_hash();

  /// Compares all RAM and all CPU state, trusting no dirty tracking. Slow.
  std::vector<std::string> differences_from_snapshot();

 private:
  void restore_cpu(CpuChanges changes, Omission omission);
  void age_hot_set();

  Vcpu& vcpu_;
  GuestMemory& memory_;
  DirtyRing ring_;
  CpuState cpu_;
  uint64_t runs_since_protect_ = 0;
  uint64_t early_pages_ = 0;
  uint64_t late_comparisons_ = 0;
};

}  // namespace reprise
