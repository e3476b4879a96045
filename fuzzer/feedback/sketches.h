#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/hash.h"

namespace reprise {

constexpr uint64_t hash_pair(uint64_t first, uint64_t second) {
  return mix64(mix64(first) + second);
}

/// Remembers recent hashes in fixed memory. It forgets when a slot is needed again.
class RecentSet {
 public:
  /// False if `hash` was already there.
  bool insert(uint64_t hash) {
    const auto tag = static_cast<uint32_t>(hash >> 32);
    return std::exchange(tags_[hash % tags_.size()], tag) != tag;
  }

 private:
  std::vector<uint32_t> tags_ = std::vector<uint32_t>(1 << 19);
};

/// Counts attempts by hash in fixed memory, so that what was seldom tried can go first.
class AttemptCounts {
 public:
  void add(uint64_t hash) {
    uint16_t& count = counts_[hash % counts_.size()];
    count += count != UINT16_MAX;
  }

  /// The logarithm of the count: 0 if never tried, at most 16.
  uint32_t staleness(uint64_t hash) const { return std::bit_width(counts_[hash % counts_.size()]); }

 private:
  std::vector<uint16_t> counts_ = std::vector<uint16_t>(1 << 18);
};

/// Numbers distinct keys from 0, in the order first seen.
class KeyNumbers {
 public:
  explicit KeyNumbers(size_t max_keys) : slots_(std::bit_ceil(2 * max_keys + 1)) {}

  uint32_t number(uint64_t key) {
    const size_t mask = slots_.size() - 1;
    for (size_t at = mix64(key) & mask;; at = (at + 1) & mask) {
      if (slots_[at] == 0) {
        keys_.push_back(key);
        slots_[at] = keys_.size();
      }
      if (keys_[slots_[at] - 1] == key) return slots_[at] - 1;
    }
  }

  /// The item that belongs to `key`, in a vector that grows with the numbers.
  template <typename T>
  T& item(std::vector<T>& items, uint64_t key) {
    const uint32_t index = number(key);
    if (index >= items.size()) items.resize(index + 1);
    return items[index];
  }

 private:
  std::vector<uint32_t> slots_;
  std::vector<uint64_t> keys_;
};

}  // namespace reprise
