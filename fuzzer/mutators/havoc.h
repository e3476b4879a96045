#pragma once

#include "fuzzer/mutators/bandit.h"
#include "fuzzer/mutators/edits.h"

namespace reprise {

/// Stacks random edits, and learns which edits and how many of them find things in this target.
class Havoc {
 public:
  /// The choices behind one mutation.
  struct Recipe {
    Bandit::ArmSet edits = 0;
    Bandit::ArmSet heights = 0;
  };

  /// `height_priors` are for stacks of 1, 2, 4, ... edits.
  Havoc(std::initializer_list<std::span<const Edit>> families, std::vector<double> height_priors);

  /// Adds its choices to `recipe`.
  void mutate(const Workpiece& work, Recipe& recipe) const;

  void record(const Recipe& recipe, double reward);

 private:
  std::vector<Edit> edits_;
  Bandit edit_choice_;
  Bandit height_choice_;  ///< Arm N stacks 2^N edits.
};

}  // namespace reprise
