#pragma once

#include <cstddef>
#include <cstdint>

namespace reprise {

/// Holds the logging of comparisons, and the work on the logs, to a small share of the time, plus
/// what it earns by finding code. All amounts are estimates in virtual time, so it is repeatable.
///
/// It opens in bursts. The log's pages then stay out of the reset for long stretches.
class LoggingBudget {
 public:
  bool is_open() const { return is_open_; }
  /// Whether urgent work may run up a debt while it is closed.
  bool lends() const;

  /// Any run earns a share of its cost.
  void add_run(uint64_t cost_ns);
  /// A logged run made `comparisons`.
  void add_log(size_t comparisons);
  /// A study looked for `comparisons` in an input.
  void add_study(size_t comparisons);
  /// New code has comparisons of its own, which are worth `logs` further logged runs.
  void grant(size_t logs);

 private:
  void change(int64_t amount_ns);
  int64_t burst_ns() const;

  int64_t credit_ns_ = 0;
  int64_t typical_log_ns_ = 0;
  bool is_open_ = true;
};

}  // namespace reprise
