#include "fuzzer/races/director.h"

#include <algorithm>

namespace reprise {
namespace {

constexpr size_t kMostBases = 128;
constexpr size_t kBasesCompared = 12;
/// The first turns go to the best reversals, and then every third is a scramble.
constexpr uint64_t kTurnsPerScramble = 3;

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
  std::vector<uint64_t> previous(conflicts.causality().task_count());
  for (const Conflicts::Operation& operation : conflicts.operations()) {
    const bool is_choice = operation.kind == REPRISE_EVENT_CHOICE;
    if (!is_choice && !conflicts.is_contended(operation)) continue;
    const uint64_t sighting = sighting_of(
        operation.at.site, is_choice ? outcome.events[operation.order].value : operation.source);
    has_new_sighting |= see(sighting);
    has_new_sequence |= see(hash_pair(sighting, std::exchange(previous[operation.task], sighting)));
  }
  if (has_new_code) return 0;
  if (has_new_sighting) return 1;
  return has_new_sequence ? std::optional(2) : std::nullopt;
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
  return reversal.rank + base.wear() + seen_[reversal.sighting % seen_.size()] +
         2 * attempts_.staleness(reversal.action) + attempts_.staleness(reversal.pair) +
         std::bit_width(base.course.switches_before(reversal.order));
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

  ++best_base->uses;
  Reversal& reversal = best_base->reversals[best_index];
  attempts_.add(reversal.action);
  attempts_.add(reversal.pair);
  Testcase testcase = best_base->course.up_to(reversal.order);
  std::vector<Switch>& switches = testcase.schedule.switches;
  switches.insert(switches.end(), reversal.switches.begin(), reversal.switches.end());
  // It is tried again later, then with the switch back.
  if (reversal.back) {
    reversal.switches.push_back(*std::exchange(reversal.back, std::nullopt));
  } else {
    best_base->reversals.erase(best_base->reversals.begin() + best_index);
  }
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
    return course.choose_otherwise(rng);
  }
  if (++turns_ % kTurnsPerScramble != 0) {
    if (std::optional<Testcase> testcase = reverse_best_pair(rng)) return std::move(*testcase);
  }
  ++base.uses;
  return course.scramble(rng);
}

}  // namespace reprise
