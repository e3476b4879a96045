#pragma once

#include <optional>

#include "base/rng.h"
#include "fuzzer/mutators/fields.h"

namespace reprise {

/// An integer near the start of an input that seems to say how long the input is. A target that
/// checks it rejects every insertion and deletion, unless the integer follows suit.
class LengthField {
 public:
  /// One of the likeliest in `input`, if there is any.
  static std::optional<LengthField> guess(ByteView input, Rng& rng);

  /// Brings the field up to date in a mutated input, unless the mutation moved or changed it.
  void mend(Bytes& mutated) const;

 private:
  size_t offset_ = 0;
  IntegerLayout layout_;
  uint64_t value_ = 0;
  size_t input_size_ = 0;
};

}  // namespace reprise
