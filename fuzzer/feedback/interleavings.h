#pragma once

#include "model/outcome.h"

namespace reprise {

inline bool is_access(const Event& event) { return reprise_uses_object(event.kind); }

/// The orders in which tasks have been seen to touch what they share, in fixed memory.
///
/// A *handover* is an access that follows a conflicting access by another task, named by the two
/// sites. System calls count as writes to one object, the kernel. A *sequence* is a handover with
/// its context: the handover before it, or the site at which its task last touched the object.
class Interleavings {
 public:
  struct Novelty {
    uint32_t handovers = 0;
    uint32_t sequences = 0;
  };

  Novelty add_run(std::span<const Event> events);

  size_t count() const { return count_; }

 private:
  bool insert(uint64_t hash);

  std::vector<bool> seen_ = std::vector<bool>(1 << 22);
  size_t count_ = 0;
};

}  // namespace reprise
