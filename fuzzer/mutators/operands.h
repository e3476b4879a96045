#pragma once

#include "fuzzer/mutators/fields.h"
#include "model/outcome.h"

namespace reprise {

/// The two sides of a comparison, within bounds whatever sizes the guest wrote.
struct Operands {
  explicit Operands(const Comparison& comparison);

  ByteView left;
  ByteView right;
};

uint64_t integer_of(ByteView operand);

/// Without the NUL that ends a C string.
inline ByteView without_terminator(ByteView operand) {
  return !operand.empty() && operand.back() == 0 ? operand.first(operand.size() - 1) : operand;
}

/// An edit that may turn a comparison the other way, if an operand came straight from the input.
struct Replacement {
  Extent old;
  Bytes bytes;
  size_t padding = 0;   ///< Filler to add after `bytes`.
  uint32_t doubt = 0;   ///< 0 for a wide operand that occurs once; higher for each guess made.
  uint64_t wanted = 0;  ///< A hash of the value that it brings in.

  void apply(Bytes& input) const;
};

/// Where to look for operands.
struct OperandSearch {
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
