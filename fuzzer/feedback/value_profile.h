#pragma once

#include "model/outcome.h"

namespace reprise {

/// How near any run has come to each value that the target compares with. An input that comes
/// nearer is worth keeping, though it takes no new branch: the next mutation can start from there.
/// That passes comparisons whose operand is computed from the input, and so is not found in it.
class ValueProfile {
 public:
  /// Whether the run beat the record for a value that an earlier run met too.
  bool add_run(std::span<const Comparison> comparisons);

 private:
  /// Two measures, as mutations change bits and add numbers. Higher is nearer.
  struct Nearness {
    uint8_t by_bits = 0;
    uint8_t by_order = 0;
  };

  struct Record {
    uint32_t tag = 0;
    Nearness best;
    bool was_beaten = false;
  };

  static Nearness nearness_of(const Comparison& comparison);
  bool add(uint64_t wanted_hash, Nearness nearness);

  static constexpr size_t kRecords = 1 << 16;
  std::vector<Record> records_ = std::vector<Record>(kRecords);
};

}  // namespace reprise
