#pragma once

#include <iterator>

#include "base/hash.h"

namespace reprise {

/// The seeded generator (SplitMix64). Its stream is the same with every compiler and library.
class Rng {
 public:
  explicit Rng(uint64_t seed) : state_(mix64(seed)) {}

  uint64_t next() { return mix64(state_ += 0x9e3779b97f4a7c15); }

  /// In [0, bound); 0 if the bound is 0.
  uint64_t below(uint64_t bound) {
    return static_cast<uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64);
  }

  /// In [low, high].
  uint64_t between(uint64_t low, uint64_t high) { return low + below(high - low + 1); }

  /// In [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  bool one_in(uint64_t n) { return below(n) == 0; }

  /// `items` must not be empty.
  template <typename Items>
  auto& pick(Items& items) {
    return items[below(std::size(items))];
  }

 private:
  uint64_t state_;
};

}  // namespace reprise
