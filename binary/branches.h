#pragma once

#include <array>

#include "binary/module.h"

namespace reprise {

/// A conditional jump, and an instruction on each of its two ways.
struct Branch {
  uint64_t address = 0;
  std::array<uint64_t, 2> arms{};
  /// The arms are calls of the edge hook, which nothing else leads to.
  bool has_hooks = false;
};

/// Finds the conditional jumps that stand for a module's source code, and not for the checks that
/// `reprise cc` and the sanitizers add. Jumps through tables are not among them.
class BranchFinder {
 public:
  /// Borrows `module`.
  explicit BranchFinder(const Module& module);

  std::vector<Branch> branches_in(const ElfSymbol& function) const;

 private:
  struct Step;
  struct Stretch;
  Step step_at(uint64_t address) const;
  Stretch stretch_from(uint64_t address) const;
  std::optional<Step> edge_hook_at(uint64_t arm, bool hooks_in_line) const;

  const Module& module_;
  uint64_t shared_memory_pointer_ = 0;  ///< Hooks that were put in line read it.
};

}  // namespace reprise
