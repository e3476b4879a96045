#include "campaign/agents/allotment.h"

#include <algorithm>

namespace reprise::campaign {
namespace {

constexpr double kLargestShare = 8;
constexpr double kUsualSlicesEach = 3;
constexpr double kLeastUsualSeconds = 10;
constexpr double kMostUsualSeconds = 600;

double share_of(const Standing& standing) {
  return std::max(standing.target().weight(), 1U) * (1 + (kLargestShare - 1) * standing.momentum());
}

bool is_untried(const Standing& standing) { return standing.slices() + standing.running() == 0; }

/// Each slice starts a guest and runs the corpus again, so they are as long as sharing allows.
double usual_slice_seconds(const AllotmentRequest& request, size_t targets) {
  if (request.slice_seconds() > 0) return request.slice_seconds();
  if (targets == 1 && request.slots() == 1) return kMostUsualSeconds;
  const double each = request.seconds() / std::max<double>(targets, request.slots());
  return std::clamp(each / kUsualSlicesEach, kLeastUsualSeconds, kMostUsualSeconds);
}

}  // namespace

Allotment allot_slices(AllotmentRequest request) {
  std::vector<Standing*> live;
  int64_t free_slots = request.slots();
  for (Standing& standing : *request.mutable_standings()) {
    free_slots -= standing.running();
    if (!standing.dropped()) live.push_back(&standing);
  }
  Allotment allotment;
  const double usual = usual_slice_seconds(request, live.size());
  double left = request.seconds_left();
  for (; free_slots > 0 && !live.empty() && left >= kShortestSliceSeconds; --free_slots) {
    Standing& next = **std::ranges::min_element(live, {}, [](const Standing* standing) {
      return std::pair(!is_untried(*standing),
                       standing->charge() + standing->running_seconds() / share_of(*standing));
    });
    const auto untried = std::ranges::count_if(live, [](auto* one) { return is_untried(*one); });
    double seconds = std::min(usual, left);
    if (untried > 0) seconds = std::clamp(left / untried, kShortestSliceSeconds, seconds);
    // A stub at the end would be all start-up.
    if (untried <= 1 && left - seconds < seconds / 4) seconds = left;
    Slice& slice = *allotment.add_slices();
    *slice.mutable_target() = next.target();
    slice.set_seconds(seconds);
    note_granted(next, seconds);
    left -= seconds;
  }
  return allotment;
}

void note_granted(Standing& standing, double seconds) {
  standing.set_running(standing.running() + 1);
  standing.set_running_seconds(standing.running_seconds() + seconds);
}

void note_returned(Standing& standing, const SliceResult& result) {
  standing.set_running(standing.running() - 1);
  standing.set_running_seconds(
      standing.running() == 0 ? 0 : standing.running_seconds() - result.granted_seconds());
  standing.set_seconds(standing.seconds() + result.seconds());
  if (result.executions() > 0) {
    // Any new edge is worth half, and 5% more edges the whole. A first slice has nothing to beat.
    const double growth =
        static_cast<double>(result.edges()) / std::max<double>(standing.edges(), 1) - 1;
    const double reward = growth > 0 ? std::min(0.5 + 10 * growth, 1.0) : 0;
    standing.set_momentum(standing.slices() == 0 ? 0.5 : (standing.momentum() + 2 * reward) / 3);
    standing.set_slices(standing.slices() + 1);
    standing.set_executions(standing.executions() + result.executions());
    standing.set_edges(std::max(standing.edges(), result.edges()));
  }
  standing.set_charge(standing.charge() + result.seconds() / share_of(standing));
}

}  // namespace reprise::campaign
