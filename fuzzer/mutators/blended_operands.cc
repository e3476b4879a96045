#include "fuzzer/mutators/blended_operands.h"

#include <bit>

namespace reprise {
namespace {

/// Fields are tried this near to the start, the end and the focus of an input.
constexpr size_t kBlendReach = 32;

/// The width of the checksum that `operands` seem to test, or 0. Its value must look like noise, as
/// lengths, pointers and characters do not, and must not be in the input as it is.
size_t blended_width(const Operands& operands, ByteView input) {
  const uint64_t present = operands.right.integer;
  const uint64_t difference = present ^ operands.left.integer;
  const size_t width = std::bit_ceil<size_t>((std::bit_width(difference) + 7) / 8);
  const size_t ones = std::popcount(difference);
  const uint64_t mask = UINT64_MAX >> (64 - 8 * width);
  const uint64_t wanted = operands.left.integer & mask;
  // Two bytes of noise are common enough, unless they are wanted to cancel out.
  if (width < 2 || (width == 2 && wanted != 0 && wanted != mask)) return 0;
  if (ones < 2 * width || ones > 6 * width || width > input.size()) return 0;
  for (const bool big_endian : {false, true}) {
    const ShortBytes bytes = IntegerLayout{width, big_endian}.encode_short(present);
    if (text_of(input).find(text_of(bytes)) != std::string_view::npos) return 0;
  }
  return width;
}

}  // namespace

bool find_blended_replacements(const Comparison& comparison, ByteView input, size_t focus,
                               std::vector<Replacement>& replacements) {
  if (comparison.kind != REPRISE_COMPARE_CONSTANT) return false;
  const Operands operands(comparison);
  const size_t width = blended_width(operands, input);
  if (width == 0) return false;
  const uint64_t wanted = operands.left.integer;
  const uint64_t present = operands.right.integer;
  const size_t last = input.size() - width;
  for (size_t at = 0; at <= last; ++at) {
    const bool is_near_focus = at >= focus && at - focus < kBlendReach;
    if (at >= kBlendReach && last - at >= kBlendReach && !is_near_focus) continue;
    const uint32_t doubt = at == last ? 2 : (at % width == 0 ? 4 : 6);
    for (const IntegerLayout layout : {IntegerLayout{width, false}, IntegerLayout{width, true}}) {
      const uint64_t field = layout.read(&input[at]);
      const auto add = [&](uint64_t value, uint32_t more_doubt) {
        replacements.push_back(
            {{at, width}, layout.encode_short(value), 0, doubt + more_doubt, operands.hash()});
      };
      add(field ^ wanted ^ present, 0);
      add(field + wanted - present, 1);
      add(field - wanted + present, 1);
    }
  }
  return true;
}

}  // namespace reprise
