#include <bit>

#include "fuzzer/feedback/domain.h"
#include "fuzzer/mutators/operands.h"

namespace reprise {
namespace {

/// Two measures, as mutations change bits and add numbers. Higher is nearer.
struct Nearness {
  uint8_t by_bits = 0;
  uint8_t by_order = 0;
};

Nearness nearness_of(const Comparison& comparison) {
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

/// The value profile: how near any run has come to each value that the target compares with. Each
/// new record is a feature, though it takes no new branch: the next mutation can start from there.
/// That passes comparisons whose operand is computed from the input, and so is not found in it.
class NearnessDomain : public Domain {
 public:
  NearnessDomain()
      : Domain({.name = "nearness",
                .reward = 0.1,
                .is_progress = true,
                .shows_once = true,
                .is_gradual = true,
                .corpus_share = 0.75,
                .free_entries = 4096}) {}

  void extract(const Outcome& outcome, std::vector<Feature>& features) override {
    if (outcome.verdict != Verdict::ok) return;
    bool came_nearer = false;
    for (const Comparison& comparison : outcome.comparisons) came_nearer |= add(comparison);
    if (came_nearer) features.push_back(records_set_++);
  }

 private:
  struct Record {
    uint32_t tag = 0;
    Nearness best;
    bool was_beaten = false;
  };

  bool add(const Comparison& comparison) {
    const Operands operands(comparison);
    // Chance passes a comparison of one byte soon enough.
    if (operands.left.bytes.size() < 2) return false;
    const Nearness nearness = nearness_of(comparison);
    if (comparison.kind == REPRISE_COMPARE_CONSTANT) return beats(operands.left.hash(), nearness);
    // Either side may be the fixed one. Small numbers on both are a loop's counter and its end.
    bool came_nearer = false;
    for (const Operand& operand : {operands.left, operands.right}) {
      if (comparison.kind == REPRISE_COMPARE_INTEGERS && operand.integer <= UINT16_MAX) continue;
      came_nearer |= beats(operand.hash(), nearness);
    }
    return came_nearer;
  }

  /// Whether it beats the record for a value that an earlier run met too.
  bool beats(uint64_t wanted_hash, Nearness nearness) {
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

  static constexpr size_t kRecords = 1 << 16;
  std::vector<Record> records_ = std::vector<Record>(kRecords);
  Feature records_set_ = 0;
};

}  // namespace

void add_nearness_domain(const FeedbackOptions& options, Domains& domains) {
  if (options.value_profile) domains.push_back(std::make_unique<NearnessDomain>());
}

}  // namespace reprise
