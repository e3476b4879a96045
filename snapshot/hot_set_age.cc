#include "snapshot/hot_set_age.h"

#include <algorithm>

namespace reprise {
namespace {

constexpr uint64_t kComparisonsPerFault = 24;
/// Stale pages are never quite dead, so some of them fault again too.
constexpr uint64_t kMargin = 4;
constexpr uint64_t kRunsPerCount = 16;

}  // namespace

void HotSetAge::advance(uint32_t runs, size_t hot_pages) {
  // Walking a page table counts as writing it, so those of the first run would be back at once,
  // though they never change.
  fresh_until_.resize(hot_pages, runs_ == 0 ? UINT64_MAX : runs_ + runs + kFreshRuns);
  runs_ += runs;
}

bool HotSetAge::is_due() {
  if (runs_ - counted_runs_ < kRunsPerCount) return false;
  const uint64_t stale =
      std::ranges::count_if(fresh_until_, [&](uint64_t until) { return until < runs_; });
  wasted_comparisons_ += stale * (runs_ - counted_runs_);
  counted_runs_ = runs_;
  return wasted_comparisons_ > kMargin * kComparisonsPerFault * (fresh_until_.size() - stale);
}

}  // namespace reprise
