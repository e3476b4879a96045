#include "fuzzer/mutators/bandit.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace reprise {
namespace {

constexpr uint64_t kRecordsPerUpdate = 64;
constexpr double kKeptPerUpdate = 0.995;  // History halves in about 9,000 runs.
constexpr double kMaxMerit = 4;
constexpr double kBenefitOfDoubt = 2;  // Rewards, at the average rate, that each arm starts with.

}  // namespace

Bandit::Bandit(std::vector<double> priors) : arms_(priors.size()) {
  REPRISE_ASSERT(priors.size() <= 64);
  for (size_t i = 0; i < priors.size(); ++i) arms_[i].prior = priors[i];
}

size_t Bandit::pick(Rng& rng, ArmSet allowed) const {
  const auto weight = [&](size_t i) {
    return (allowed >> i & 1) != 0 ? arms_[i].prior * arms_[i].merit : 0;
  };
  double total = 0;
  for (size_t i = 0; i < arms_.size(); ++i) total += weight(i);
  double left = total * rng.fraction();
  for (size_t i = 0; i < arms_.size(); ++i) {
    left -= weight(i);
    if (left < 0) return i;
  }
  return std::countr_zero(allowed);
}

void Bandit::record(ArmSet used, double reward) {
  for (; used != 0; used &= used - 1) {
    Arm& arm = arms_[std::countr_zero(used)];
    arm.runs += 1;
    arm.reward += reward;
  }
  if (++records_ % kRecordsPerUpdate == 0) update_merits();
}

void Bandit::update_merits() {
  double runs = 1;
  double reward = 0;
  for (Arm& arm : arms_) {
    runs += arm.runs *= kKeptPerUpdate;
    reward += arm.reward *= kKeptPerUpdate;
  }
  for (Arm& arm : arms_) {
    const double expected = arm.runs * reward / runs;
    const double merit = (arm.reward + kBenefitOfDoubt) / (expected + kBenefitOfDoubt);
    arm.merit = std::clamp(merit, 1 / kMaxMerit, kMaxMerit);
  }
}

}  // namespace reprise
