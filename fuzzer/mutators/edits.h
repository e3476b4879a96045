#pragma once

#include "fuzzer/mutators/fields.h"
#include "fuzzer/mutators/tokens.h"

namespace reprise {

/// One input under mutation, and the material to mutate it with.
struct Workpiece {
  Bytes& data;
  Rng& rng;
  const Tokens& tokens;
  std::span<const Comparison> comparisons;  ///< What the parent's run compared.
  ByteView donor;                           ///< Another entry to splice from.
  size_t max_bytes = 0;                     ///< Anything beyond this is cut off afterwards.
  size_t focus = 0;                         ///< Where the parent differs from its own parent.

  /// The offset of `width` bytes, which must fit. Often near the focus.
  size_t offset(size_t width = 1) const;
  /// Where to insert: often at the end, where a sequence of commands goes on.
  size_t gap() const;
  /// From 1 to `most`, and usually small. 0 if `most` is 0.
  size_t length(size_t most) const;
  /// A stretch of `bytes`.
  Extent block_of(ByteView bytes) const;
  size_t room() const { return max_bytes - std::min(max_bytes, data.size()); }
  void insert(size_t at, ByteView bytes) const { replace_extent(data, {at, 0}, bytes); }
};

/// A random change of one kind. Returns false, having changed nothing, if it does not apply.
struct Edit {
  bool (*apply)(const Workpiece&);
  double prior;  ///< How often to choose it, until results say otherwise.
};

/// Bits, integers and blocks, with no idea of syntax; crossover with the donor.
std::span<const Edit> binary_edits();

/// Tokens, comparison operands, words, numbers in text, and lines or other records.
std::span<const Edit> syntax_edits();

/// Only those that leave every record well formed, for inputs that are scripts of commands.
std::span<const Edit> record_edits();

/// Whether `input` seems to be lines, or statements that end in semicolons.
bool has_records(ByteView input);

/// Gives `tokens` all the records of a seed, or the one at `focus` of a find.
void learn_records(ByteView input, std::optional<size_t> focus, Tokens& tokens, Rng& rng);

/// Removes a block, a record or the tail. `data` must not be empty.
void cut_something(Bytes& data, Rng& rng);

inline Bytes copy_of(ByteView bytes, Extent extent) {
  return {bytes.begin() + extent.start, bytes.begin() + extent.end()};
}

inline Bytes repeated(ByteView bytes, size_t times) {
  Bytes copies(bytes.size() * times);
  for (auto to = copies.begin(); to != copies.end();) to = std::ranges::copy(bytes, to).out;
  return copies;
}

}  // namespace reprise
