#include "executor/vm_executor.h"

#include <algorithm>

#include "executor/run_memory.h"
#include "executor/stopwatch.h"

namespace reprise {
namespace {

constexpr auto kLongestBatch = std::chrono::milliseconds(200);

}  // namespace

std::vector<Outcome> VmExecutor::run_some(std::span<const Testcase> testcases,
                                          const RunOptions& options) {
  RunCosts& costs = runner_.costs();
  const Stopwatch batch(costs.total_ns);
  std::vector<Outcome> outcomes;
  outcomes.reserve(testcases.size());
  while (outcomes.size() < testcases.size()) {
    const size_t first = outcomes.size();
    const std::span rest = testcases.subspan(first);
    // A burst could not tell which of its runs hit a breakpoint.
    if (runner_.only_computed() && options.only_searches() && !runner_.blocks().any_planted()) {
      run_burst(rest, options, outcomes);
    } else {
      outcomes.push_back(run_one(rest.front(), options));
    }
    for (size_t i = first; i < outcomes.size() && !options.defers_leak_check; ++i) {
      if (outcomes[i].kept_blocks != 0) check_for_leak(testcases[i], options, outcomes[i]);
    }
    // After a hang the caller may drop the runs that follow, with the blocks that they retired.
    const Cause cause = outcomes.back().cause;
    if (cause == Cause::busy_budget || cause == Cause::watchdog) break;
    if (batch.elapsed() > kLongestBatch) break;
  }
  costs.runs += outcomes.size();
  costs.hot_pages += outcomes.size() * runner_.guest().memory().dirty_pages().size();
  for (const Outcome& outcome : outcomes) {
    costs.burst_runs += outcome.shortcut == Shortcut::burst;
    costs.incremental_runs += outcome.shortcut == Shortcut::incremental;
    costs.virtual_ns += outcome.busy_ns;
  }
  return outcomes;
}

void VmExecutor::run_burst(std::span<const Testcase> testcases, const RunOptions& options,
                           std::vector<Outcome>& outcomes) {
  Burst& burst = runner_.burst();
  std::vector<ByteView> inputs;
  inputs.reserve(burst.length());
  for (const Testcase& testcase : testcases.first(std::min(testcases.size(), burst.length()))) {
    if (!testcase.is_only_input() || testcase.shared_prefix != 0) break;
    inputs.push_back(runner_.input_of(testcase));
  }
  if (inputs.size() < 2) return outcomes.push_back(run_one(testcases.front(), options));

  const size_t first = outcomes.size();
  runner_.begin(testcases.front(), options);
  const bool armed = burst.arm(inputs);
  const Stop stop = runner_.run_to_end();
  if (armed && !burst.harvest(outcomes)) {
    return outcomes.push_back(run_one(testcases.front(), options));
  }
  outcomes.push_back(runner_.conclude(stop, testcases[outcomes.size() - first], options));
}

Outcome VmExecutor::run_one(const Testcase& testcase, const RunOptions& options) {
  const bool has_ending = testcase.shared_prefix != 0 && options.only_searches() &&
                          testcase.shared_prefix <= runner_.input_of(testcase).size();
  return has_ending ? run_ending(testcase, options) : run_from_root(testcase, options);
}

Outcome VmExecutor::run_from_root(const Testcase& testcase, const RunOptions& options) {
  runner_.begin(testcase, options);
  return runner_.conclude(runner_.run_to_end(), testcase, options);
}

void VmExecutor::check_for_leak(const Testcase& testcase, const RunOptions& options,
                                Outcome& outcome) {
  if (outcome.verdict != Verdict::ok) return;
  runner_.begin(testcase, options);
  order_leak_check(runner_.guest().memory());
  Outcome checked = runner_.conclude(runner_.run_to_end(), testcase, options);
  // The check itself fails in a harness that has entered a sandbox.
  if (checked.verdict == Verdict::memory && checked.cause == Cause::signal)
    std::swap(outcome, checked);
  outcome.add_blocks_of(checked);
}

bool VmExecutor::continues_prefix(const Testcase& testcase, const RunOptions& options) const {
  const Testcase& known = prefix_.testcase;
  return runner_.is_at_increment() && prefix_.busy_limit_ns == options.busy_limit_ns &&
         std::ranges::equal(known.input, ByteView(testcase.input).first(testcase.shared_prefix)) &&
         known.schedule == testcase.schedule && known.faults == testcase.faults &&
         known.entropy == testcase.entropy;
}

Outcome VmExecutor::run_ending(const Testcase& testcase, const RunOptions& options) {
  if (continues_prefix(testcase, options)) {
    runner_.begin_at_increment(testcase);
  } else {
    runner_.begin(testcase, options);
    runner_.guest().write(REPRISE_IN_CONTROL(orders.stop_boundary), testcase.shared_prefix);
    const Stop stop = runner_.run_to_end();
    if (stop.is(REPRISE_STOP_RESTART)) return run_from_root(testcase, options);
    if (!stop.is(REPRISE_STOP_BOUNDARY)) return runner_.conclude(stop, testcase, options);
    runner_.take_increment();
    prefix_ = {testcase, options.busy_limit_ns};
    prefix_.testcase.input.resize(testcase.shared_prefix);
  }
  Outcome ending = runner_.conclude(runner_.run_to_end(), testcase, options);
  if (!ending.is_finding()) return ending;
  // A finding must not rest on the harness having kept its promise. One that knows it has not ends
  // the run with REPRISE_STOP_RESTART, and comes here too.
  Outcome whole = run_from_root(testcase, options);
  whole.add_blocks_of(ending);
  return whole;
}

}  // namespace reprise
