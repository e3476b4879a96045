#pragma once

#include <algorithm>
#include <vector>

#include "base/rng.h"

namespace reprise {

/// Orders indices by rank, and by chance among equals.
class IndexRanking {
 public:
  explicit IndexRanking(size_t expected = 0) { keys_.reserve(expected); }

  void add(size_t index, uint32_t rank, Rng& rng) {
    keys_.push_back(uint64_t{rank} << 48 | rng.below(1 << 16) << 32 | index);
  }

  std::vector<uint32_t> best(size_t count) {
    count = std::min(count, keys_.size());
    std::nth_element(keys_.begin(), keys_.begin() + count, keys_.end());
    std::sort(keys_.begin(), keys_.begin() + count);
    return {keys_.begin(), keys_.begin() + count};
  }

 private:
  std::vector<uint64_t> keys_;
};

}  // namespace reprise
