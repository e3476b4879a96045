#include "fuzzer/races/reversals.h"

#include <algorithm>

#include "fuzzer/feedback/index_ranking.h"
#include "fuzzer/schedules/plan_mutator.h"

namespace reprise {
namespace {

using Operation = Conflicts::Operation;

constexpr size_t kMostReversals = 192;
constexpr size_t kOperationsLookedAt = 64;
/// Tasks that take turns are this far apart without any timer.
constexpr uint64_t kLeastSleepNs = 100'000;
constexpr uint32_t kOversleepUs = 500;

class ReversalMaker {
 public:
  ReversalMaker(const Conflicts& conflicts, const Conflicts::Pair& pair)
      : conflicts_(conflicts),
        operations_(conflicts.operations()),
        pair_(pair),
        hold_(operations_[pair.hold]),
        first_(operations_[pair.first]),
        second_(operations_[pair.second]) {}

  /// All but the switches.
  Reversal outline() const {
    const Operation* begun = work_under_way();
    const uint64_t place = hash_pair(hold_.at.site, begun != nullptr ? begun->at.site : 0);
    const uint32_t rank_of_split = begun == nullptr ? 3 : begun->object != first_.object;
    return {.order = hold_.order,
            .rank = rank_of_split + rank_of_pair(),
            .action = hash_pair(place, conflicts_.causality().task(second_.task).first_site),
            .sighting = first_.writes() ? sighting_of(second_.at.site, first_.source)
                                        : sighting_of(first_.at.site, second_.at.site)};
  }

  /// The same with a switch back, if the other task would go on to do more that the first can see.
  std::optional<Reversal> outline_with_return(Reversal reversal) const {
    const Operation* free = first_free_after_second();
    if (free == nullptr) return std::nullopt;
    const auto undoes = [&](const Operation& later) {
      return later.object == second_.object && later.writes() && second_.writes() &&
             !reprise_is_sync(later.kind);
    };
    const auto concerns = [&](const Operation& later) {
      return conflicts_.concerns(later, hold_.task);
    };
    if (find_from(*free, concerns) == nullptr) return std::nullopt;
    if (find_from(*free, undoes) == nullptr) reversal.rank += 2;
    reversal.action = hash_pair(reversal.action, free->at.site);
    return reversal;
  }

  void add_switches(Reversal& reversal, bool returns) const {
    const uint16_t held = id_of(hold_.task);
    std::vector<uint32_t> tasks =
        conflicts_.causality().enablers(second_.task, hold_.task, hold_.order, second_.order);
    std::ranges::reverse(tasks);
    tasks.push_back(second_.task);
    for (const uint32_t task : tasks) reversal.switches.push_back({hold_.at, 0, held, id_of(task)});
    if (pair_.sleep_ns >= kLeastSleepNs) {
      reversal.switches.back().delay_us =
          std::min<uint64_t>(pair_.sleep_ns / 1000 + kOversleepUs, kMaxDelayUs);
    }
    if (returns) {
      reversal.switches.push_back({first_free_after_second()->at, 0, id_of(second_.task), held});
    }
  }

 private:
  uint16_t id_of(uint32_t task) const { return conflicts_.causality().task(task).id; }

  /// What the held task has just done that the other can see, or spoil. Stopping it then splits
  /// something that it may take for one step, which is what most races come to.
  const Operation* work_under_way() const {
    uint32_t index = hold_.previous;
    for (size_t i = 0; i < kOperationsLookedAt && index != Conflicts::kNone; ++i) {
      const Operation& earlier = operations_[index];
      if (earlier.order < pair_.settled_order) break;
      const bool is_alike = is_call(earlier) == is_call(first_);
      if (is_alike && conflicts_.concerns(earlier, second_.task)) return &earlier;
      index = earlier.previous;
    }
    return nullptr;
  }

  static bool is_call(const Operation& operation) {
    return operation.kind == REPRISE_EVENT_SYSCALL;
  }

  uint32_t rank_of_pair() const {
    // Two calls are not even known to touch the same file.
    uint32_t rank = is_call(first_) ? 4 : 0;
    // A pair that changes what a read sees matters more than one that may.
    if (first_.writes() && second_.writes()) ++rank;
    if (first_.at.site == second_.at.site) ++rank;
    // Whoever took a lock there has thought about other tasks.
    if (hold_.kind >= REPRISE_EVENT_LOCK) ++rank;
    if (pair_.follows_exit) rank += 2;
    if (pair_.sleep_ns / 1000 > kMaxDelayUs) rank += 4;
    return rank;
  }

  /// Among `start` and the next few operations of its task.
  template <typename Predicate>
  const Operation* find_from(const Operation& start, Predicate is_wanted) const {
    const Operation* operation = &start;
    for (size_t i = 0; i < kOperationsLookedAt; ++i) {
      if (is_wanted(*operation)) return operation;
      if (operation->next == Conflicts::kNone) break;
      operation = &operations_[operation->next];
    }
    return nullptr;
  }

  const Operation* first_free_after_second() const {
    return find_from(second_, [&](const Operation& later) {
      return &later != &second_ && later.held == Conflicts::kNone &&
             later.kind != REPRISE_EVENT_CHOICE;
    });
  }

  const Conflicts& conflicts_;
  const std::vector<Operation>& operations_;
  const Conflicts::Pair& pair_;
  const Operation& hold_;
  const Operation& first_;
  const Operation& second_;
};

}  // namespace

std::vector<Reversal> find_reversals(const Conflicts& conflicts, const AttemptCounts& attempts,
                                     Rng& rng) {
  struct Outline {
    const Conflicts::Pair* pair;
    bool returns;
    Reversal reversal;
  };
  std::vector<Outline> outlines;
  IndexRanking ranking;
  const auto add = [&](const Conflicts::Pair& pair, bool returns, const Reversal& reversal) {
    ranking.add(outlines.size(), reversal.rank + 2 * attempts.staleness(reversal.action), rng);
    outlines.push_back({&pair, returns, reversal});
  };
  for (const std::vector<Conflicts::Pair>& instances : conflicts.pairs()) {
    for (const Conflicts::Pair& pair : instances) {
      const ReversalMaker maker(conflicts, pair);
      Reversal plain = maker.outline();
      // At the first instance, the least has happened that could make up for the reversal.
      if (&pair != &instances.front()) plain.rank += 2;
      add(pair, false, plain);
      if (const auto returning = maker.outline_with_return(plain)) add(pair, true, *returning);
    }
  }
  std::vector<Reversal> reversals;
  for (const uint32_t index : ranking.best(kMostReversals)) {
    auto& [pair, returns, reversal] = outlines[index];
    ReversalMaker(conflicts, *pair).add_switches(reversal, returns);
    reversals.push_back(std::move(reversal));
  }
  return reversals;
}

}  // namespace reprise
