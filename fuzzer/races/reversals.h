#pragma once

#include "fuzzer/races/conflicts.h"

namespace reprise {

/// One way to make a run's later operation overtake an earlier one.
struct Reversal {
  uint32_t order = 0;  ///< Of the event at which the run begins to differ.
  /// They hold the first task, and name the other and those that it waits for. One more may
  /// return to the first task as soon as it has been overtaken.
  std::vector<Switch> switches;

  uint32_t rank = 0;      ///< How unlikely it is to matter, by its shape alone.
  uint64_t action = 0;    ///< Equal for those that stop the same code in favour of the same code.
  uint64_t sighting = 0;  ///< What it is to bring about.
};

/// A *sighting* is that an operation at one site saw what was written at another.
inline uint64_t sighting_of(uint64_t site, uint64_t source) { return hash_pair(site, source); }

/// The most promising, in no order.
std::vector<Reversal> find_reversals(const Conflicts& conflicts, const AttemptCounts& attempts,
                                     Rng& rng);

}  // namespace reprise
