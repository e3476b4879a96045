#include "fuzzer/mutators/length_field.h"

namespace reprise {

std::optional<LengthField> LengthField::guess(ByteView input, Rng& rng) {
  constexpr size_t kMaxOffset = 24;
  // What the length leaves out may go on after it: the rest of a header, or a checksum.
  constexpr size_t kMaxUncounted = 8;
  LengthField field;
  field.input_size_ = input.size();
  size_t total_odds = 0;
#pragma unroll  // With a constant layout, a read is one load.
  for (const IntegerLayout layout : kFieldLayouts) {
    for (size_t at = 0; at < kMaxOffset && at + layout.width <= input.size(); ++at) {
      const uint64_t value = layout.read(&input[at]);
      const size_t following = input.size() - at - layout.width;
      if (value > input.size() || value + kMaxUncounted < following) continue;
      const bool exact = value == following || value == input.size();
      const size_t odds = layout.width * (exact ? 8 : 1);
      total_odds += odds;
      if (rng.below(total_odds) >= odds) continue;
      field.offset_ = at;
      field.layout_ = layout;
      field.value_ = value;
    }
  }
  return total_odds > 0 ? std::optional(field) : std::nullopt;
}

void LengthField::mend(Bytes& mutated) const {
  if (offset_ + layout_.width > mutated.size() || layout_.read(&mutated[offset_]) != value_) return;
  if (value_ + mutated.size() < input_size_) return;
  layout_.write(&mutated[offset_], value_ + mutated.size() - input_size_);
}

}  // namespace reprise
