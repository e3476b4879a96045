#pragma once

#include <unordered_map>

#include "executor/guest.h"
#include "executor/kernel_view.h"
#include "model/code_blocks.h"

namespace reprise {

/// Coverage of code that was not instrumented: a `hlt` on each basic block, taken away for good
/// when it is first hit. It lies in the page cache, so every process that runs the file meets it.
///
/// A hit moves no virtual time and the kernel never learns of it, so a run is the same with and
/// without these breakpoints, and the cost falls to nothing as coverage saturates.
class BlockCoverage {
 public:
  /// Both must outlive it.
  BlockCoverage(GuestMemory& memory, const KernelView& kernel) : memory_(memory), kernel_(kernel) {}

  /// The files that scheduled processes have mapped to execute, and the kernel's modules.
  std::vector<std::string> loaded_code() const;

  /// The guest is at its snapshot. Blocks are numbered in the order that they are given.
  void plant(const CodeBlocks& blocks);

  bool any_planted() const { return !pages_.empty(); }

  /// If `stop` is at one of ours, removes it and returns true. Adds its number to `new_blocks` the
  /// first time. After a machine fault, the vCPU must go back over the `hlt`.
  bool retire(const Stop& stop, std::vector<uint32_t>& new_blocks);

 private:
  struct Planted {
    uint32_t number = 0;
    uint16_t offset = 0;  ///< In its page.
    uint8_t original = 0;
    bool is_retired = false;
  };

  Planted* planted_at(std::optional<PhysicalAddress> site);
  /// `hit` is where the guest met it: `site`, or a copy of that page.
  bool retire_at(std::optional<PhysicalAddress> site, std::optional<PhysicalAddress> hit,
                 std::vector<uint32_t>& new_blocks);
  std::vector<KernelPointer> modules() const;
  std::string module_name(KernelPointer module) const;

  GuestMemory& memory_;
  const KernelView& kernel_;
  uint32_t block_count_ = 0;
  /// By physical page.
  std::unordered_map<uint64_t, std::vector<Planted>> pages_;
};

}  // namespace reprise
