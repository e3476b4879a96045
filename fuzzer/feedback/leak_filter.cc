#include "fuzzer/feedback/leak_filter.h"

#include <algorithm>

namespace reprise {
namespace {

/// A cache that grows with the input gives new numbers without end.
constexpr uint64_t kFreeBlockCounts = 64;
constexpr uint64_t kSuspectsPerBlockCount = 2048;

}  // namespace

bool LeakFilter::wants_check(const Outcome& unchecked) {
  if (unchecked.kept_blocks == 0 || unchecked.verdict != Verdict::ok) return false;
  clean_counters_.resize(REPRISE_COUNTERS);
  const bool may_try_count =
      clean_counts_.size() < kFreeBlockCounts + ++suspects_ / kSuspectsPerBlockCount;
  return (may_try_count && !clean_counts_.contains(unchecked.kept_blocks)) ||
         std::ranges::any_of(unchecked.features,
                             [&](Feature feature) { return !clean_counters_[feature / 8]; });
}

void LeakFilter::apply(Outcome checked, Outcome& unchecked) {
  if (checked.verdict == Verdict::memory) {
    checked.add_blocks_of(unchecked);
    unchecked = std::move(checked);
    return;
  }
  clean_counts_.insert(unchecked.kept_blocks);
  for (const Feature feature : unchecked.features) clean_counters_[feature / 8] = true;
}

}  // namespace reprise
