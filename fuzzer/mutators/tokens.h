#pragma once

#include "base/rng.h"
#include "model/outcome.h"

namespace reprise {

/// Byte strings worth putting in inputs: the user's, the program's own strings, and a bounded
/// number learnt from comparisons.
class Tokens {
 public:
  explicit Tokens(std::vector<Bytes> dictionary) : dictionary_(std::move(dictionary)) {}

  void set_program_strings(std::vector<Bytes> strings) { program_strings_ = std::move(strings); }
  const std::vector<Bytes>& program_strings() const { return program_strings_; }

  /// Takes the operands that the target, rather than `input`, brought to its comparisons.
  void learn(std::span<const Comparison> comparisons, ByteView input, Rng& rng);

  /// Keeps a line or other record, without its separator.
  void learn_record(ByteView record, bool from_seed, Rng& rng);

  /// Empty if none is known. Seeds' records are the likelier, as they are well formed.
  Bytes pick_record(Rng& rng) const;

  /// Empty if there are no tokens at all.
  Bytes pick(Rng& rng) const;

  /// A byte that the target compares with, or any byte if none is known.
  uint8_t pick_byte(Rng& rng) const;

  const std::vector<Bytes>& dictionary() const { return dictionary_; }
  size_t learnt_count() const { return words_.size() + numbers_.size(); }

 private:
  std::vector<Bytes> dictionary_;
  std::vector<Bytes> program_strings_;
  std::vector<Bytes> words_;
  std::vector<uint64_t> numbers_;
  Bytes alphabet_;
  std::vector<Bytes> seed_records_;
  std::vector<Bytes> found_records_;
};

}  // namespace reprise
