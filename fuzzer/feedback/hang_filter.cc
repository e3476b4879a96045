#include "fuzzer/feedback/hang_filter.h"

#include <algorithm>
#include <bit>

namespace reprise {
namespace {

constexpr uint64_t kLeastBusyLimitNs = 1'000'000;

bool is_in_top_bucket(Feature feature) { return feature % 8 == 7; }

}  // namespace

uint64_t HangFilter::busy_limit_ns(bool logs_comparisons) const {
  const uint64_t limit = std::max(kLeastBusyLimitNs, 4 * slowest_ok_ns_);
  return (has_hung_ || logs_comparisons) && limit < timeout_ns_ ? limit : 0;
}

bool HangFilter::deserves_full_time(const Outcome& cut_short) {
  if (!has_hung_) return true;
  // No later run would report these blocks.
  bool is_new = !cut_short.new_blocks.empty();
  for (const Feature feature : cut_short.features) {
    if (is_in_top_bucket(feature)) is_new |= hot_in_hangs_.insert(feature).second;
  }
  // A loop in uninstrumented code shows in no counter, so a few others get their time too.
  if (is_new) return true;
  ++cut_runs_;
  return cut_runs_ >= 64 && std::has_single_bit(cut_runs_);
}

void HangFilter::add_run(const Outcome& outcome) {
  if (outcome.verdict == Verdict::ok) slowest_ok_ns_ = std::max(slowest_ok_ns_, outcome.busy_ns);
  if (outcome.cause != Cause::busy_budget) return;
  has_hung_ = true;
  for (const Feature feature : outcome.features) {
    if (is_in_top_bucket(feature)) hot_in_hangs_.insert(feature);
  }
}

}  // namespace reprise
