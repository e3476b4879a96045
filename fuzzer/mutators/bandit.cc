#include "fuzzer/mutators/bandit.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"

namespace reprise {
namespace {

constexpr uint64_t kRecordsPerUpdate = 128;
constexpr double kKeptPerUpdate = 0.99;  // History halves in about 9,000 runs.
constexpr double kWeightPerPrior = 4096;
constexpr double kMaxMerit = 4;
constexpr double kBenefitOfDoubt = 2;  // Rewards, at the average rate, that each arm starts with.

}  // namespace

Bandit::Bandit(std::vector<double> priors) : arms_(priors.size()), running_weights_(priors.size()) {
  REPRISE_ASSERT(priors.size() <= 64);
  for (size_t i = 0; i < priors.size(); ++i) arms_[i].prior = priors[i];
  update_merits();
}

size_t Bandit::pick(Rng& rng) const {
  const uint32_t drawn = rng.below(running_weights_.back());
  return std::ranges::upper_bound(running_weights_, drawn) - running_weights_.begin();
}

size_t Bandit::pick(Rng& rng, ArmSet allowed) const {
  uint32_t total = 0;
  for (ArmSet rest = allowed; rest != 0; rest &= rest - 1) {
    total += arms_[std::countr_zero(rest)].weight;
  }
  int64_t left = static_cast<int64_t>(rng.below(total));
  for (ArmSet rest = allowed; rest != 0; rest &= rest - 1) {
    left -= arms_[std::countr_zero(rest)].weight;
    if (left < 0) return std::countr_zero(rest);
  }
  return std::countr_zero(allowed);
}

void Bandit::record(ArmSet used, double reward) {
  const bool paid = reward > 0;
  for (; used != 0; used &= used - 1) {
    Arm& arm = arms_[std::countr_zero(used)];
    ++arm.recent_runs;
    if (paid) arm.reward += reward;
  }
  if (++records_ % kRecordsPerUpdate == 0) update_merits();
}

void Bandit::update_merits() {
  double runs = 1;
  double reward = 0;
  for (Arm& arm : arms_) {
    arm.runs += std::exchange(arm.recent_runs, 0);
    runs += arm.runs *= kKeptPerUpdate;
    reward += arm.reward *= kKeptPerUpdate;
  }
  uint32_t total = 0;
  for (size_t i = 0; i < arms_.size(); ++i) {
    Arm& arm = arms_[i];
    const double expected = arm.runs * reward / runs;
    const double merit = (arm.reward + kBenefitOfDoubt) / (expected + kBenefitOfDoubt);
    arm.merit = std::clamp(merit, 1 / kMaxMerit, kMaxMerit);
    arm.weight = static_cast<uint32_t>(arm.prior * arm.merit * kWeightPerPrior);
    running_weights_[i] = total += arm.weight;
  }
}

}  // namespace reprise
