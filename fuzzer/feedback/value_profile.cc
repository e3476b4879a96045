#include "fuzzer/feedback/value_profile.h"

#include <bit>

#include "fuzzer/mutators/operands.h"

namespace reprise {

ValueProfile::Nearness ValueProfile::nearness_of(const Comparison& comparison) {
  const auto [left, right] = Operands(comparison);
  if (comparison.kind == REPRISE_COMPARE_MEMORY) {
    Nearness nearness;
    for (size_t i = 0; i < std::min(left.bytes.size(), right.bytes.size()); ++i) {
      nearness.by_bits += 8 - std::popcount<uint8_t>(left.bytes[i] ^ right.bytes[i]);
    }
    nearness.by_order = std::ranges::mismatch(left.bytes, right.bytes).in1 - left.bytes.begin();
    return nearness;
  }
  // Every step counts at short range, where the operand is likely to be a count of something.
  constexpr uint64_t kShortRange = 128;
  const uint64_t gap =
      std::max(left.integer, right.integer) - std::min(left.integer, right.integer);
  return {static_cast<uint8_t>(64 - std::popcount(left.integer ^ right.integer)),
          static_cast<uint8_t>(gap < kShortRange ? 255 - gap : 64 - std::bit_width(gap))};
}

bool ValueProfile::add(uint64_t wanted_hash, Nearness nearness) {
  Record& record = records_[wanted_hash % kRecords];
  const auto tag = static_cast<uint32_t>(wanted_hash >> 32);
  if (record.tag != tag) {
    // Values that come by only once must not push out those that are being approached.
    if (!record.was_beaten) record = {tag, nearness};
    return false;
  }
  if (nearness.by_bits <= record.best.by_bits && nearness.by_order <= record.best.by_order)
    return false;
  record.best = {std::max(nearness.by_bits, record.best.by_bits),
                 std::max(nearness.by_order, record.best.by_order)};
  record.was_beaten = true;
  return true;
}

bool ValueProfile::add_run(std::span<const Comparison> comparisons) {
  bool came_nearer = false;
  for (const Comparison& comparison : comparisons) {
    const Operands operands(comparison);
    // Chance passes a comparison of one byte soon enough.
    if (operands.left.bytes.size() < 2) continue;
    const Nearness nearness = nearness_of(comparison);
    if (comparison.kind == REPRISE_COMPARE_CONSTANT) {
      came_nearer |= add(operands.left.hash(), nearness);
      continue;
    }
    // Either side may be the fixed one. Small numbers on both are a loop's counter and its end.
    for (const Operand& operand : {operands.left, operands.right}) {
      if (comparison.kind == REPRISE_COMPARE_INTEGERS && operand.integer <= UINT16_MAX) continue;
      came_nearer |= add(operand.hash(), nearness);
    }
  }
  return came_nearer;
}

}  // namespace reprise
