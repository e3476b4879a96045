// The stage of directed schedules: see Director.

#include "fuzzer/races/director.h"
#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

/// A test gives most runs to this stage, or half if there are faults, and all of the first few.
constexpr uint64_t kDirectedPerOtherRun = 5;
constexpr uint64_t kFirstDirectedRuns = 32;
constexpr size_t kRepeatsToGiveUp = 32;

/// It never fires, but has the run logged by task.
constexpr Switch kIdleSwitch{.task = 1};

class DirectStage : public Stage {
 public:
  explicit DirectStage(SearchState& search)
      : Stage(search, {.name = "direct",
                       .prior = 6,
                       .varies = Varies::schedule,
                       .sees_all_runs = !search.options.target.takes_input()}) {}

  /// A test has nothing but its plan, so it starts with rounds of one run, each aimed by the last.
  bool open_round(Round& round, double /*merit*/) override {
    const uint64_t ratio = search_.options.target.faults.empty() ? kDirectedPerOtherRun : 1;
    if (!is_test() || !is_able() || own_runs_ >= kFirstDirectedRuns + ratio * other_runs_) {
      return false;
    }
    return offer_some(round, std::clamp<size_t>(search_.runs / 32, 1, search_.round_size()));
  }

  bool applies(const Entry& /*entry*/, const Study* study) const override {
    return !is_test() && is_able() && search_.schedule_share.is_open() && study != nullptr &&
           study->plans && study->plans->has_conflicts();
  }

  void visit(Round& round, const Visit& visit) override {
    if (visited_.insert(visit.trial.parent).second) {
      Testcase testcase = visit.entry.testcase;
      testcase.schedule.switches.push_back(kIdleSwitch);
      search_.offer(round.plain, visit.trial, std::move(testcase));
    }
    offer_some(round, kRunsPerVisit);
  }

  void observe(const Trial& trial, const Testcase& testcase, const Outcome& outcome) override {
    other_runs_ += trial.stage != this;
    // If the plain order fails, there is nothing else to start from.
    const bool is_sound = outcome.verdict == Verdict::ok ||
                          (!director_.has_bases() && outcome.verdict != Verdict::hang);
    if (is_sound && is_able()) director_.observe(testcase, outcome, search_.rng);
  }

 private:
  bool is_test() const { return !search_.options.target.takes_input(); }
  bool is_able() const {
    return search_.options.feedback && search_.options.target.takes_directions;
  }

  bool offer_some(Round& round, size_t count) {
    const size_t before = round.plain.size();
    for (size_t tries = 0; director_.has_bases() && round.plain.size() < before + count &&
                           tries < count + kRepeatsToGiveUp;
         ++tries) {
      search_.offer(round.plain, {this}, director_.next(search_.rng));
    }
    own_runs_ += round.plain.size() - before;
    return round.plain.size() > before;
  }

  Director director_;
  std::set<EntryId> visited_;
  uint64_t own_runs_ = 0;
  uint64_t other_runs_ = 0;
};

}  // namespace

void add_direct_stages(SearchState& search, Stages& stages) {
  stages.push_back(std::make_unique<DirectStage>(search));
}

}  // namespace reprise
