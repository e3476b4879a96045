#include "fuzzer/schedules/schedule_pool.h"

#include <algorithm>

namespace reprise {
namespace {

constexpr size_t kPoolCapacity = 256;
constexpr int kPoolContestants = 6;

}  // namespace

void SchedulePool::add(PlanMutator mutator, Interleavings::Novelty novelty) {
  const uint64_t handicap = (1 + mutator.trigger_count()) * (novelty.handovers > 0 ? 1 : 2);
  Member member{std::move(mutator), handicap};
  if (members_.size() < kPoolCapacity) {
    members_.push_back(std::move(member));
  } else {
    *std::ranges::max_element(members_, {}, &Member::wear) = std::move(member);
  }
}

PlanMutator& SchedulePool::pick(size_t runs, Rng& rng) {
  Member* best = &rng.pick(members_);
  for (int i = 1; i < kPoolContestants; ++i) {
    Member& other = rng.pick(members_);
    if (other.wear() < best->wear()) best = &other;
  }
  best->runs += runs;
  return best->mutator;
}

}  // namespace reprise
