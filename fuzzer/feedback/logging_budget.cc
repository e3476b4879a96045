#include "fuzzer/feedback/logging_budget.h"

#include <algorithm>

namespace reprise {
namespace {

constexpr uint64_t kRunTimePerLogTime = 64;
constexpr int64_t kLogNs = 4'000;
constexpr int64_t kLoggedComparisonNs = 400;
constexpr int64_t kStudiedComparisonNs = 4'000;
constexpr int64_t kLogsPerBurst = 64;
/// Savings and debts both stop at this many bursts.
constexpr int64_t kMaxBursts = 8;

}  // namespace

void LoggingBudget::add_run(uint64_t cost_ns) {
  change(static_cast<int64_t>(cost_ns / kRunTimePerLogTime));
}

void LoggingBudget::add_log(size_t comparisons) {
  const int64_t cost_ns = kLogNs + kLoggedComparisonNs * static_cast<int64_t>(comparisons);
  typical_log_ns_ += typical_log_ns_ == 0 ? cost_ns : (cost_ns - typical_log_ns_) / 16;
  change(-cost_ns);
}

void LoggingBudget::add_study(size_t comparisons) {
  change(-kStudiedComparisonNs * static_cast<int64_t>(comparisons));
}

void LoggingBudget::grant(size_t logs) {
  credit_ns_ = std::max<int64_t>(credit_ns_, 0);
  is_open_ = true;
  change(typical_log_ns_ * static_cast<int64_t>(logs));
}

bool LoggingBudget::lends() const { return credit_ns_ > -kMaxBursts / 2 * burst_ns(); }

int64_t LoggingBudget::burst_ns() const { return kLogsPerBurst * typical_log_ns_; }

void LoggingBudget::change(int64_t amount_ns) {
  const int64_t most_ns = kMaxBursts * burst_ns();
  credit_ns_ = std::clamp(credit_ns_ + amount_ns, -most_ns, most_ns);
  is_open_ = credit_ns_ >= (is_open_ ? 0 : burst_ns());
}

}  // namespace reprise
