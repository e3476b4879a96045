#include "campaign/agents/allotment.h"

#include <gmock/gmock.h>

namespace reprise::campaign {
namespace {

/// Plays out a run, and returns each target's seconds. A target gains so many edges in each slice.
std::vector<double> seconds_by_target(const std::vector<uint64_t>& gains, double budget,
                                      uint32_t slots, uint32_t first_weight = 1) {
  AllotmentRequest request;
  request.set_seconds(budget);
  request.set_seconds_left(budget);
  request.set_slice_seconds(10);
  request.set_slots(slots);
  for (size_t i = 0; i < gains.size(); ++i)
    request.add_standings()->mutable_target()->set_name(std::to_string(i));
  request.mutable_standings(0)->mutable_target()->set_weight(first_weight);
  std::vector<double> seconds(gains.size());
  for (Allotment allotment; (allotment = allot_slices(request)).slices_size() > 0;) {
    EXPECT_LE(allotment.slices_size(), slots);
    for (const Slice& slice : allotment.slices()) {
      const int index = std::stoi(slice.target().name());
      Standing& standing = *request.mutable_standings(index);
      SliceResult result;
      result.set_granted_seconds(slice.seconds());
      result.set_seconds(slice.seconds());
      result.set_executions(1);
      result.set_edges(std::max<uint64_t>(standing.edges(), 100) + gains[index]);
      note_granted(standing, slice.seconds());
      note_returned(standing, result);
      request.set_seconds_left(request.seconds_left() - slice.seconds());
      seconds[index] += slice.seconds();
    }
  }
  EXPECT_NEAR(request.seconds_left(), 0, 1e-6);
  return seconds;
}

TEST(Allotment, MovesTimeToTheTargetThatStillGainsAndStarvesNone) {
  for (const uint32_t slots : {1, 4}) {
    const std::vector<double> seconds = seconds_by_target({0, 20, 0}, 1000, slots);
    EXPECT_GT(seconds[1], 3 * seconds[0]);
    EXPECT_GE(std::min(seconds[0], seconds[2]), 50);
  }
}

TEST(Allotment, FollowsTheWeightsWhenNothingGains) {
  const std::vector<double> seconds = seconds_by_target({0, 0}, 4000, 1, 3);
  EXPECT_NEAR(seconds[0] / seconds[1], 3, 0.3);
}

TEST(Allotment, GivesEveryTargetATurnInAShortRun) {
  EXPECT_THAT(seconds_by_target({9, 0, 0, 0}, 8, 1), testing::Each(2));
  EXPECT_THAT(seconds_by_target({0}, 0.5, 8), testing::Each(0.5));
}

}  // namespace
}  // namespace reprise::campaign
