#include "fuzzer/races/director.h"

#include <algorithm>
#include <unordered_set>

#include "fuzzer/corpus/output_folder.h"

namespace reprise {
namespace {

constexpr size_t kMostBases = 128;
constexpr size_t kBasesCompared = 12;

enum class Move { reverse, scramble, gather };
/// Each finds in a few runs some bugs for which the others need hundreds, so they take turns.
constexpr Move kMoves[] = {Move::reverse,  Move::scramble, Move::reverse,
                           Move::scramble, Move::reverse,  Move::gather};

}  // namespace

bool Director::see(uint64_t hash) {
  auto bit = seen_[hash % seen_.size()];
  const bool is_new = !bit;
  bit = true;
  return is_new;
}

/// Nothing if nothing about the run is new.
std::optional<uint32_t> Director::handicap_of(const Conflicts& conflicts, const Outcome& outcome) {
  bool has_new_code = false, has_new_sighting = false, has_new_sequence = false;
  for (const Feature feature : outcome.features) {
    has_new_code |= see(hash_pair(0, feature / 8));
    has_new_sequence |= see(hash_pair(1, feature));
  }
  std::unordered_set<uint64_t> sightings;
  uint64_t sum = 0;
  std::vector<uint64_t> previous(conflicts.causality().task_count());
  for (const Conflicts::Operation& operation : conflicts.operations()) {
    const bool is_choice = operation.kind == REPRISE_EVENT_CHOICE;
    if (!is_choice && !conflicts.is_contended(operation)) continue;
    const uint64_t sighting = sighting_of(
        operation.at.site, is_choice ? outcome.events[operation.order].value : operation.source);
    has_new_sighting |= see(sighting);
    if (sightings.insert(sighting).second) sum += sighting;
    has_new_sequence |= see(hash_pair(sighting, std::exchange(previous[operation.task], sighting)));
  }
  const bool is_new_set = see(sum);
  if (has_new_code) return 0;
  if (has_new_sighting) return 2;
  return has_new_sequence || is_new_set ? std::optional(4) : std::nullopt;
}

bool Director::observe(const Testcase& testcase, const Outcome& outcome, Rng& rng) {
  const Conflicts conflicts(outcome.events, rng);
  std::optional<uint32_t> handicap = handicap_of(conflicts, outcome);
  if (!handicap) return false;
  Base base{Course(testcase, outcome.events, conflicts, rng),
            find_reversals(conflicts, attempts_, rng), bases_.empty() ? 0 : *handicap};
  if (!base.course.has_contention() && !base.course.has_choices()) return false;
  if (bases_.size() < kMostBases) {
    bases_.push_back(std::move(base));
  } else {
    *std::ranges::max_element(bases_, {}, &Base::wear) = std::move(base);
  }
  return true;
}

uint32_t Director::rank_of(const Base& base, const Reversal& reversal) const {
  const Course& course = base.course;
  const size_t depth = course.switches_before(reversal.order);
  // One that leaves before the last switch gives up what was new about the base.
  const bool drops_switches = depth < course.switches_before(UINT32_MAX);
  return reversal.rank + base.wear() + std::bit_width(depth) + 2 * drops_switches +
         seen_[reversal.sighting % seen_.size()] + attempts_.staleness(reversal.action) +
         2 * attempts_.staleness(hash_pair(reversal.action, course.path_to(reversal.order)));
}

std::optional<Testcase> Director::reverse_best_pair(Rng& rng) {
  Base* best_base = nullptr;
  size_t best_index = 0;
  uint64_t best_rank = UINT64_MAX;
  for (size_t i = 0; i < std::min(bases_.size(), kBasesCompared); ++i) {
    Base& base = bases_.size() <= kBasesCompared ? bases_[i] : rng.pick(bases_);
    for (size_t index = 0; index < base.reversals.size(); ++index) {
      const uint64_t rank = uint64_t{rank_of(base, base.reversals[index])} << 8 | rng.below(256);
      if (rank >= best_rank) continue;
      std::tie(best_base, best_index, best_rank) = std::tuple(&base, index, rank);
    }
  }
  if (best_base == nullptr) return std::nullopt;

  Reversal& reversal = best_base->reversals[best_index];
  Testcase testcase = best_base->course.up_to(reversal.order);
  std::vector<Switch>& switches = testcase.schedule.switches;
  switches.insert(switches.end(), reversal.switches.begin(), reversal.switches.end());
  if (tried_.insert(hash_testcase(testcase))) {
    ++best_base->uses;
    attempts_.add(reversal.action);
    attempts_.add(hash_pair(reversal.action, best_base->course.path_to(reversal.order)));
  } else {
    --turns_;  // The caller drops it, and the turn is not over.
  }
  best_base->reversals.erase(best_base->reversals.begin() + best_index);
  return testcase;
}

Director::Base& Director::pick_base(Rng& rng) {
  Base& one = rng.pick(bases_);
  Base& other = rng.pick(bases_);
  return one.wear() <= other.wear() ? one : other;
}

Testcase Director::next(Rng& rng) {
  Base& base = pick_base(rng);
  const Course& course = base.course;
  if (course.has_choices() && (!course.has_contention() || rng.one_in(4))) {
    ++base.uses;
    return course.choose_otherwise(attempts_, rng);
  }
  const Move move = kMoves[turns_++ % std::size(kMoves)];
  if (move == Move::reverse) {
    if (std::optional<Testcase> testcase = reverse_best_pair(rng)) return std::move(*testcase);
  }
  ++base.uses;
  return move == Move::gather ? course.gather(rng) : course.scramble(rng);
}

}  // namespace reprise
