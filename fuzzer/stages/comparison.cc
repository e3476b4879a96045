// Stages that put an operand of a logged comparison into the input.

#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

/// A run that logs more comparisons than this is noticeably slower.
constexpr size_t kCheapComparisons = 128;
constexpr size_t kFollowUpsOverBudget = 3;

/// Uses the comparisons of an entry's own run.
class ReplaceStage : public Stage {
 public:
  /// An uninstrumented service logs nothing, and its harness has little to compare.
  explicit ReplaceStage(SearchState& search)
      : Stage(search, {"replace", search.fuzzes_service() ? 1.0 : 10}) {}

  bool applies(const Entry& entry, const Study* study) const override {
    return study != nullptr && !study->comparisons.replacements.empty() &&
           !search_.is_untrimmed(entry);
  }

  void step(Round& round, const Visit& visit) override {
    ComparisonNotes& comparisons = visit.study->comparisons;
    if (comparisons.replacements.empty()) return;
    Rng& rng = search_.rng;
    Testcase testcase = visit.study->testcase;
    Trial trial = visit.trial;
    trial.replaced = search_.solver.replace_next(comparisons, testcase.input, rng);
    const bool logs =
        search_.may_log() && (comparisons.count <= kCheapComparisons || rng.one_in(8));
    // With its comparisons logged, a repeat may lead on.
    search_.offer(logs ? round.probing : round.plain, trial, std::move(testcase),
                  [&] { return logs && rng.one_in(2); });
  }

  void follow_comparisons(const Trial& trial, const Testcase& testcase,
                          const Outcome& outcome) override {
    suggest_follow_ups(search_, trial, testcase, outcome);
  }
};

/// Uses those of a mutant's run, so that a chain of replacements needs no new coverage on the way.
class FollowUpStage : public Stage {
 public:
  explicit FollowUpStage(SearchState& search)
      : Stage(search, {.name = "follow_up", .is_link = true}) {}

  bool open_round(Round& round, double merit) override {
    const size_t before = round.size();
    if (search_.may_log()) {
      plan(round, static_cast<size_t>(search_.round_size() * std::min(merit / 6, 0.5)) + 3);
    } else if (search_.logging.lends()) {
      // A chain takes one round for each link, so these rounds hold nothing else.
      plan(round, kFollowUpsOverBudget);
      return round.size() > before;
    } else {
      // Chains that never end would keep the budget closed for good.
      while (search_.solver.next_follow_up(/*urgent_only=*/true)) continue;
    }
    return false;
  }

  void follow_comparisons(const Trial& trial, const Testcase& testcase,
                          const Outcome& outcome) override {
    suggest_follow_ups(search_, trial, testcase, outcome);
  }

 private:
  void plan(Round& round, size_t count) {
    const bool is_urgent = !search_.may_log();
    for (const size_t goal = round.size() + count; round.size() < goal;) {
      std::optional<ComparisonSolver::FollowUp> next = search_.solver.next_follow_up(is_urgent);
      if (!next) return;
      // An earlier chain through this link may have been given up.
      search_.offer(round.probing,
                    {.stage = this, .parent = next->parent, .replaced = next->replaced},
                    std::move(next->testcase), [=] { return is_urgent; });
    }
  }
};

}  // namespace

void suggest_follow_ups(SearchState& search, const Trial& trial, const Testcase& testcase,
                        const Outcome& outcome) {
  const Study* study = search.studies.of(trial.parent);
  if (study == nullptr) return;
  search.solver.suggest_follow_ups(
      {testcase, trial.parent, trial.replaced, 0, trial.stage->traits().is_link},
      outcome.comparisons, study->comparisons, search.rng);
}

void add_comparison_stages(SearchState& search, Stages& stages) {
  stages.push_back(std::make_unique<ReplaceStage>(search));
  stages.push_back(std::make_unique<FollowUpStage>(search));
}

}  // namespace reprise
