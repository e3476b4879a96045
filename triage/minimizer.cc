#include "triage/minimizer.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

namespace reprise {
namespace {

/// How far below its present count a single trigger is tried when the events give no answer.
constexpr uint32_t kBlindReaims = 2;

using Arrivals = std::map<uint64_t, int64_t>;

std::vector<Point*> trigger_points(Testcase& testcase, bool with_directed) {
  std::vector<Point*> points;
  points.reserve(testcase.schedule.switches.size() + testcase.faults.size());
  for (Switch& change : testcase.schedule.switches) {
    if (with_directed || !change.is_directed()) points.push_back(&change.at);
  }
  for (Fault& fault : testcase.faults) points.push_back(&fault.at);
  return points;
}

class Minimizer {
 public:
  Minimizer(Testcase testcase, const MinimizerHooks& hooks)
      : best_(std::move(testcase)), hooks_(hooks) {}

  Testcase run() && {
    for (Testcase before; before != best_ && hooks_.may_continue();) {
      before = best_;
      if (best_.schedule.is_directed()) sort_switches();
      remove_items([](Testcase& testcase) -> auto& { return testcase.faults; });
      remove_items([](Testcase& testcase) -> auto& { return testcase.schedule.switches; });
      remove_items([](Testcase& testcase) -> auto& { return testcase.schedule.priorities; });
      clear_values();
      if (hooks_.reductions) {
        reduce_structure();
      } else {
        remove_items([](Testcase& testcase) -> auto& { return testcase.input; });
      }
    }
    return std::move(best_);
  }

 private:
  /// Cuts ever smaller pieces from a list. Short pieces are tried at every offset, because records
  /// and pairs of switches need not be aligned, nor their size a power of two.
  template <typename List>
  void remove_items(List list_of) {
    constexpr size_t kEverySizeBelow = 8;
    constexpr size_t kEveryOffsetBelow = 128;
    const auto size = [&] { return list_of(best_).size(); };
    for (size_t piece = size(); piece > 0;
         piece = piece > kEverySizeBelow ? std::bit_floor(piece - 1) : piece - 1) {
      const size_t stride = piece <= kEverySizeBelow && size() < kEveryOffsetBelow ? 1 : piece;
      for (size_t start = 0; start < size() && hooks_.may_continue();) {
        Testcase candidate = best_;
        auto& items = list_of(candidate);
        items.erase(items.begin() + start, items.begin() + std::min(start + piece, items.size()));
        if (keep_or_reaim(candidate)) continue;
        if (start + piece >= size()) break;
        start += stride;
      }
    }
  }

  /// Keeps those that fire, in that order. A switch and the one that undoes it are then neighbours.
  void sort_switches() {
    Testcase candidate = best_;
    const std::vector<Switch> planned = std::exchange(candidate.schedule.switches, {});
    for (const Event& event : hooks_.run(best_).events) {
      if (event.kind != REPRISE_EVENT_TRIGGER || event.value >= planned.size()) continue;
      candidate.schedule.switches.push_back(planned[event.value]);
    }
    if (candidate.schedule.switches.size() <= planned.size()) keep(candidate);
  }

  void clear_values() {
    for (size_t i = 0; i < best_.schedule.switches.size(); ++i) {
      Testcase candidate = best_;
      candidate.schedule.switches[i].delay_us = 0;
      keep(candidate);
    }
    Testcase candidate = best_;
    candidate.entropy = 0;
    keep(candidate);
  }

  void reduce_structure() {
    std::vector<Bytes> variants = hooks_.reductions(best_.input);
    for (size_t i = 0; i < variants.size() && hooks_.may_continue();) {
      Testcase candidate = best_;
      candidate.input = std::move(variants[i]);
      if (candidate.input.size() < best_.input.size() && keep_or_reaim(candidate)) {
        variants = hooks_.reductions(best_.input);
      } else {
        ++i;
      }
    }
  }

  bool keep(const Testcase& candidate) {
    if (candidate == best_ || !hooks_.may_continue() || !hooks_.run(candidate).same_fault) {
      return false;
    }
    best_ = candidate;
    best_arrivals_.reset();
    return true;
  }

  bool keep_or_reaim(Testcase candidate) {
    if (keep(candidate)) return true;
    // A directed switch counts one task's arrivals, which the other switches seldom change.
    const std::vector<Point*> points = trigger_points(candidate, candidate.input != best_.input);
    if (std::ranges::all_of(points, [](const Point* at) { return at->hit <= 1; })) return false;
    if (candidate.input != best_.input && keep_shifted(candidate)) return true;
    for (Point* at : points) {
      const uint32_t hit = at->hit;
      for (uint32_t less = 1; less < hit && less <= kBlindReaims; ++less) {
        at->hit = hit - less;
        if (keep(candidate)) return true;
      }
      at->hit = hit;
    }
    return false;
  }

  /// Lowers each count by the number of arrivals at its site that the shorter input has lost.
  bool keep_shifted(const Testcase& candidate) {
    if (!best_arrivals_) best_arrivals_ = undisturbed_arrivals(best_);
    Arrivals arrivals = undisturbed_arrivals(candidate);
    Testcase shifted = candidate;
    for (Point* at : trigger_points(shifted, true)) {
      const int64_t lost = (*best_arrivals_)[at->site] - arrivals[at->site];
      at->hit = static_cast<uint32_t>(std::max<int64_t>(at->hit - lost, 1));
    }
    return shifted != candidate && keep(shifted);
  }

  /// Counted without triggers, because a fault ends a run early.
  Arrivals undisturbed_arrivals(Testcase testcase) const {
    testcase.schedule.switches.clear();
    testcase.faults.clear();
    Arrivals arrivals;
    if (!hooks_.may_continue()) return arrivals;
    for (const Event& event : hooks_.run(testcase).events) {
      if (reprise_is_arrival(event.kind)) ++arrivals[event.site];
    }
    return arrivals;
  }

  Testcase best_;
  const MinimizerHooks& hooks_;
  std::optional<Arrivals> best_arrivals_;
};

}  // namespace

Testcase minimize(Testcase testcase, const MinimizerHooks& hooks) {
  return Minimizer(std::move(testcase), hooks).run();
}

}  // namespace reprise
