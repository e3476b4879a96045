#pragma once

#include "base/hash.h"
#include "fuzzer/mutators/fields.h"
#include "model/outcome.h"

namespace reprise {

/// One side of a comparison, within bounds whatever size the guest wrote.
struct Operand {
  Operand(const uint8_t (&field)[REPRISE_COMPARISON_BYTES], size_t size)
      : bytes(field, std::min(size, sizeof field)),
        integer(load<uint64_t>(field) & (size >= 8 ? UINT64_MAX : (uint64_t{1} << 8 * size) - 1)) {}

  uint64_t hash() const {
    return bytes.size() > 8 ? hash64(bytes) : mix64(integer + (bytes.size() << 58));
  }

  ByteView bytes;
  uint64_t integer;  ///< The first eight bytes.
};

struct Operands {
  explicit Operands(const Comparison& comparison)
      : left(comparison.left, comparison.left_size),
        right(comparison.right, comparison.right_size) {}

  bool are_equal() const {
    return left.integer == right.integer && std::ranges::equal(left.bytes, right.bytes);
  }
  uint64_t hash() const { return left.hash() * 3 + right.hash(); }

  Operand left;
  Operand right;
};

/// Without the NUL that ends a C string.
inline ByteView without_terminator(ByteView operand) {
  return !operand.empty() && operand.back() == 0 ? operand.first(operand.size() - 1) : operand;
}

/// An edit that may turn a comparison the other way, if an operand came straight from the input.
struct Replacement {
  Extent old;
  ShortBytes bytes;
  uint32_t padding = 0;  ///< Filler to add after `bytes`.
  uint32_t doubt = 0;    ///< 0 for a wide operand that occurs once; higher for each guess made.
  uint64_t wanted = 0;   ///< A hash of the value that it brings in.

  void apply(Bytes& input) const;
};

/// Where to look for operands.
struct OperandSearch {
  static constexpr size_t kMostMatches = 12;

  ByteView input;
  size_t focus = 0;        ///< Places at and after this offset go first.
  size_t max_matches = 1;  ///< For each way of writing an operand.
};

/// Appends the edits that put one operand where the other stands in the input: as an integer of any
/// width and byte order, as decimal text, as a string in either case, or as the input's size. Also
/// those that move a number into a range.
void find_replacements(const Comparison& comparison, const OperandSearch& search,
                       std::vector<Replacement>& replacements);

}  // namespace reprise
