#pragma once

#include <vector>

#include "fuzzer/mutators/edit_traits.h"

namespace reprise {

/// Guesses how likely a mutant is to reach new blocks, from how mutants with its traits have done.
///
/// A run of a service costs as much as a thousand mutations, so the search makes several and runs
/// the likeliest. A field that a find has added has no history, and so gets its turn at once.
class EditOdds {
 public:
  /// For its cost, and against an average mutant's 1.
  double odds(const EditTraits& traits) const;

  /// The mutant will run. Others like it are worth less from now on.
  void note_chosen(const EditTraits& traits);

  /// Its run cost `cost` typical ones and earned `reward`.
  void record(const EditTraits& traits, double cost, double reward);

 private:
  struct Record {
    float tries = 0;
    float reward = 0;
    float expected = 0;  ///< What average mutants earned for the same cost at the same time.
  };

  static size_t slot(const EditTraits& traits, size_t trait) {
    return trait << 16 | traits.hashes[trait];
  }

  std::vector<Record> records_;  ///< Made on first use.
  double recent_reward_ = 0;
  double recent_cost_ = 1;
  uint64_t chosen_ = 0;
};

}  // namespace reprise
