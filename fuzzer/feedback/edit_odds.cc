#include "fuzzer/feedback/edit_odds.h"

#include <algorithm>
#include <cmath>

namespace reprise {
namespace {

/// Rewards, at the average rate, that each trait starts with.
constexpr double kTraitPrior = 2;
constexpr double kRateKeptPerRun = 0.997;
constexpr double kUntriedKeywordOdds = 4;
/// Counts halve this often, before shared slots make everything look tried.
constexpr uint64_t kChoicesPerHalving = 1 << 14;

}  // namespace

double EditOdds::odds(const EditTraits& traits) const {
  if (records_.empty()) return 1;
  const auto of = [&](EditTraits::Trait trait) { return records_[slot(traits, trait)]; };
  const auto merit = [&](EditTraits::Trait trait) {
    return (of(trait).reward + kTraitPrior) / (of(trait).expected + kTraitPrior);
  };
  // The two contexts mostly say the same thing.
  double odds = std::sqrt(merit(EditTraits::field) * merit(EditTraits::near)) *
                merit(EditTraits::sort) * merit(EditTraits::length);
  odds /= std::sqrt(1 + of(EditTraits::field).tries / 16);
  odds /= std::sqrt(1 + of(EditTraits::word).tries / 4);
  odds /= 1 + 4 * of(EditTraits::word_in_field).tries;
  if (traits.is_keyword && of(EditTraits::word_in_field).tries == 0) odds *= kUntriedKeywordOdds;
  return odds;
}

void EditOdds::note_chosen(const EditTraits& traits) {
  records_.resize(EditTraits::count << 16);
  for (size_t trait = 0; trait < EditTraits::count; ++trait) ++records_[slot(traits, trait)].tries;
  if (++chosen_ % kChoicesPerHalving != 0) return;
  for (Record& old : records_) old = {std::floor(old.tries / 2), old.reward / 2, old.expected / 2};
}

void EditOdds::record(const EditTraits& traits, double cost, double reward) {
  recent_reward_ = recent_reward_ * kRateKeptPerRun + reward;
  recent_cost_ = recent_cost_ * kRateKeptPerRun + cost;
  for (size_t trait = 0; trait < EditTraits::count; ++trait) {
    Record& sums = records_[slot(traits, trait)];
    sums.reward += static_cast<float>(reward);
    sums.expected += static_cast<float>(cost * recent_reward_ / recent_cost_);
  }
}

}  // namespace reprise
