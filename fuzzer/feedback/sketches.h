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
    return std::exchange(tags_[hash % kSlots], tag) != tag;
  }

 private:
  static constexpr size_t kSlots = 1 << 16;  // Any more would miss the caches on every run.
  std::vector<uint32_t> tags_ = std::vector<uint32_t>(kSlots);
};

/// Counts attempts by hash in fixed memory, so that what was seldom tried can go first.
class AttemptCounts {
 public:
  void add(uint64_t hash) {
    uint16_t& count = counts_[hash % kSlots];
    count += count != UINT16_MAX;
  }

  /// The logarithm of the count: 0 if never tried, at most 16.
  uint32_t staleness(uint64_t hash) const { return std::bit_width(counts_[hash % kSlots]); }

 private:
  static constexpr size_t kSlots = 1 << 18;
  std::vector<uint16_t> counts_ = std::vector<uint16_t>(kSlots);
};

/// A set of hashes in four bytes each, which holds one stranger in thirty by mistake.
class HashFilter {
 public:
  HashFilter() : HashFilter(0) {}
  explicit HashFilter(size_t max_hashes) : words_(std::bit_ceil(max_hashes / 2 + 1)) {}

  void add(uint64_t hash) { words_[word_of(hash)] |= uint64_t{1} << hash % 64; }
  bool may_hold(uint64_t hash) const { return (words_[word_of(hash)] >> hash % 64 & 1) != 0; }

 private:
  size_t word_of(uint64_t hash) const { return hash / 64 & (words_.size() - 1); }

  std::vector<uint64_t> words_;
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
