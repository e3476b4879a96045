#pragma once

#include "base/rng.h"
#include "model/outcome.h"

namespace reprise {

/// Byte strings worth putting in inputs: the user's, and a bounded number learnt from comparisons.
class Tokens {
 public:
  explicit Tokens(std::vector<Bytes> dictionary) : dictionary_(std::move(dictionary)) {}

  /// Takes the operands that the target, rather than `input`, brought to its comparisons.
  void learn(std::span<const Comparison> comparisons, ByteView input, Rng& rng);

  /// Empty if there are no tokens at all.
  Bytes pick(Rng& rng) const;

  /// A byte that the target compares with, or any byte if none is known.
  uint8_t pick_byte(Rng& rng) const;

  const std::vector<Bytes>& dictionary() const { return dictionary_; }
  size_t learnt_count() const { return words_.size() + numbers_.size(); }

 private:
  std::vector<Bytes> dictionary_;
  std::vector<Bytes> words_;
  std::vector<uint64_t> numbers_;
  Bytes alphabet_;
};

}  // namespace reprise
