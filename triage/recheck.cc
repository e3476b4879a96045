#include "triage/recheck.h"

#include <set>

#include "fuzzer/corpus/output_folder.h"
#include "fuzzer/races/director.h"
#include "fuzzer/schedules/plan_mutator.h"
#include "triage/fault_identity.h"

namespace reprise {
namespace {

constexpr size_t kRecheckBatchRuns = 16;
/// A fault that needed no switch is not likely to need one after a rebuild.
constexpr uint64_t kThriftWithoutPlan = 10;
/// So many repeats in a row mean that the plans for this input are used up.
constexpr size_t kMostRepeats = 2000;

/// A search among runs that each use up the timeout would take hours.
bool spins(const Outcome& outcome) {
  return outcome.cause == Cause::busy_budget || outcome.cause == Cause::watchdog;
}

class Rechecker {
 public:
  Rechecker(const Fingerprint& fault, const AimedPlan& aimed, const RunnableBuild& build)
      : fault_(fault), aimed_(aimed), build_(build) {}

  /// Any other fault makes the result unclear only if `is_own_input`.
  Recheck run(uint64_t most_runs, bool is_own_input) && {
    const Testcase best = aimed_.best();
    tried_.insert(hash_testcase(best));
    judge(best, build_.executor.run(best), is_own_input);
    if (!is_settled() && most_runs > 1) prepare_search();
    while (!is_settled() && result_.runs < most_runs) {
      const std::vector<Testcase> batch =
          next_batch(std::min(most_runs - result_.runs, kRecheckBatchRuns));
      if (batch.empty()) break;
      run_batch(batch);
    }
    return std::move(result_);
  }

 private:
  bool is_settled() const {
    return result_.result == Recheck::Result::still_fails || spins(result_.outcome);
  }

  void judge(const Testcase& testcase, Outcome outcome, bool is_own_testcase) {
    ++result_.runs;
    if (outcome.verdict == Verdict::ok) return;
    FailingRun run(testcase, outcome, build_.executor, build_.symbolizer);
    const Likeness found = likeness(fault_, fingerprint_of(run.diagnosis(), run.identity()));
    // Other plans and inputs may well meet the target's other faults.
    if (found == Likeness::none && !is_own_testcase) return;
    if (found != Likeness::same && result_.result == Recheck::Result::unclear) return;
    result_.result =
        found == Likeness::same ? Recheck::Result::still_fails : Recheck::Result::unclear;
    result_.summary = summary_of(run.diagnosis(), run.identity());
    result_.testcase = testcase;
    result_.outcome = std::move(outcome);
  }

  void run_batch(std::span<const Testcase> batch) {
    while (!batch.empty() && !is_settled()) {
      for (Outcome& outcome : build_.executor.run_some(batch, {})) {
        if (!is_settled()) judge(batch.front(), std::move(outcome), false);
        batch = batch.subspan(1);
      }
    }
  }

  void prepare_search() {
    const std::vector<std::vector<Point>>& choices = aimed_.choices();
    for (size_t count = 0; count <= choices.size(); ++count) {
      const Testcase prefix = aimed_.testcase(std::vector<size_t>(count));
      const Outcome run = build_.executor.run(prefix);
      mutators_.emplace_back(prefix, EventMap(run, attempts_, rng_));
      if (aimed_.best().schedule.is_directed()) director_.observe(prefix, run, rng_);
    }
    for (size_t trigger = 0; trigger < choices.size(); ++trigger) {
      for (size_t pick = 1; pick < choices[trigger].size(); ++pick) {
        single_moves_.emplace(pick, trigger);
      }
    }
  }

  /// One trigger moved at a time; after those, in turn, several moved and the fuzzer's own search.
  Testcase next_testcase() {
    const std::vector<std::vector<Point>>& choices = aimed_.choices();
    std::vector<size_t> picks(choices.size());
    if (!single_moves_.empty()) {
      const auto [pick, trigger] = single_moves_.extract(single_moves_.begin()).value();
      picks[trigger] = pick;
      return aimed_.testcase(picks);
    }
    if (choices.size() > 1 && rng_.one_in(3)) {
      for (size_t i = 0; i < picks.size(); ++i) {
        picks[i] = rng_.below(1 + rng_.below(choices[i].size()));
      }
      return aimed_.testcase(picks);
    }
    if (director_.has_bases() && rng_.one_in(2)) return director_.next(rng_);
    PlanMutator& mutator = rng_.pick(mutators_);
    if (!aimed_.best().faults.empty() && !build_.settings.faults.empty() && rng_.one_in(2)) {
      return mutator.next_faults(build_.settings, attempts_, rng_);
    }
    return mutator.has_several_tasks() ? mutator.next_schedule(attempts_, rng_) : aimed_.best();
  }

  std::vector<Testcase> next_batch(size_t size) {
    std::vector<Testcase> batch;
    for (size_t repeats = 0; batch.size() < size && repeats < kMostRepeats; ++repeats) {
      Testcase testcase = next_testcase();
      if (!tried_.insert(hash_testcase(testcase)).second) continue;
      batch.push_back(std::move(testcase));
      repeats = 0;
    }
    return batch;
  }

  const Fingerprint& fault_;
  const AimedPlan& aimed_;
  const RunnableBuild& build_;
  Rng rng_{1};
  AttemptCounts attempts_;
  Director director_;
  std::vector<PlanMutator> mutators_;                 ///< From each prefix of the plan.
  std::set<std::pair<size_t, size_t>> single_moves_;  ///< A pick and a trigger.
  std::set<uint64_t> tried_;
  Recheck result_;
};

}  // namespace

Recheck recheck(const Fingerprint& fault, const std::vector<KnownInput>& inputs,
                const PortablePlan& plan, const RunnableBuild& build, uint64_t most_runs) {
  const bool has_plan = !plan.triggers.empty() || !plan.priorities.empty();
  const uint64_t budget = has_plan ? most_runs : most_runs / kThriftWithoutPlan;
  Recheck worst;
  uint64_t runs = 0;
  for (const KnownInput& known : inputs) {
    const AimedPlan aimed(known.input, plan, build.executor, build.symbolizer);
    const bool is_own = &known == &inputs[0];
    Recheck result = Rechecker(fault, aimed, build).run(is_own ? budget : 1, is_own);
    runs += result.runs;
    if (worst.result == Recheck::Result::fixed || result.result == Recheck::Result::still_fails)
      worst = std::move(result);
    if (worst.result == Recheck::Result::still_fails || spins(worst.outcome)) break;
  }
  worst.runs = runs;
  return worst;
}

}  // namespace reprise
