#pragma once

#include "hypervisor/kvm/vm.h"

namespace reprise {

/// KVM's other dirty log, on a machine that never runs. It exists to be measured against the ring:
/// with a hot set, reading it is what every reset would have to add.
class DirtyBitmap {
 public:
  explicit DirtyBitmap(uint64_t ram_bytes);

  /// Fetches the bitmap without protecting any page again, and says whether a bit is set.
  bool any_dirty();

 private:
  Mapping ram_;
  Kvm kvm_;
  Fd vm_;
  std::vector<uint64_t> bits_;
};

}  // namespace reprise
