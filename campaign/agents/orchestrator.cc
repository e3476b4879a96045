// The orchestrator: takes each answer, and asks for what comes next. It keeps nothing in memory, so
// it may be killed, or run twice.

#include <algorithm>

#include "base/log.h"
#include "campaign/agents/agent.h"
#include "campaign/agents/allotment.h"
#include "campaign/database/runs.h"
#include "campaign/database/tasks.h"
#include "campaign/views/page.h"
#include "model/pages/wording.h"

namespace reprise::campaign {
namespace {

constexpr uint32_t kFailedSlicesToDrop = 2;

std::string project_title(const Project& project) {
  return project.subject().name().empty() ? project.checkout().name() : project.subject().name();
}

/// One message's effect on a run.
class Turn {
 public:
  Turn(const Ledger& ledger, Run run)
      : ledger_(ledger), run_(std::move(run)), progress_(run_.progress) {}

  std::vector<Content> take(const Content& content) && {
    receive(content);
    advance();
    save_run(ledger_, run_);
    if (progress_.phase() == Progress::over)
      end_run(ledger_, run_.number, progress_.incomplete() ? "failed" : "finished");
    return std::move(requests_);
  }

 private:
  Content& request() {
    progress_.set_awaited(progress_.awaited() + 1);
    return requests_.emplace_back();
  }

  void receive(const Content& content) {
    const bool is_awaited = !content.has_start() && !content.has_fuzzed() &&
                            !content.failed().request().has_fuzz() && progress_.awaited() > 0;
    if (is_awaited) progress_.set_awaited(progress_.awaited() - 1);
    switch (content.kind_case()) {
      case Content::kStart:
        return start();
      case Content::kCheckedOut:
        return take_checkout(content.checked_out());
      case Content::kAnalysed:
        return take_analysis(content.analysed());
      case Content::kGenerated:
        return take_harnesses(content.generated());
      case Content::kBuilt:
        *request().mutable_prepare() = content.built();
        return;
      case Content::kPrepared:
        return take_targets(content.prepared());
      case Content::kAllotted:
        return take_allotment(content.allotted());
      case Content::kFuzzed:
        return take_slice(content.fuzzed());
      case Content::kTriaged:
        return note_if_untested(content.triaged().target(), content.triaged().not_tested());
      case Content::kReported:
        return take_report(content.reported());
      case Content::kFailed:
        return take_failure(content.failed());
      default:
        throw UsageError("the orchestrator cannot read this message");
    }
  }

  void start() {
    log_info("run {} starts, with {} of fuzzing", run_.number, duration_text(run_.plan.seconds()));
    for (const Subject& subject : run_.plan.subjects()) {
      if (subject.has_repository()) {
        *request().mutable_check_out()->mutable_subject() = subject;
        continue;
      }
      Target& target = *progress_.add_standings()->mutable_target();
      target.set_name(subject.name());
      target.set_subject(subject.name());
      target.set_argument(subject.target());
      target.set_weight(subject.weight());
    }
  }

  void take_checkout(const Project& project) {
    const std::vector<Project> last = ledger_.messages<Project>(
        "SELECT project FROM projects JOIN runs USING (campaign, run)"
        " WHERE campaign = $1 AND subject = $2 AND state <> 'failed'",
        {project.subject().name()});
    if (!last.empty() && last[0].recipe() == project.recipe() && last[0].targets_size() > 0) {
      log_info("{}: unchanged, so its targets are used again", project_title(project));
      Project same = last[0];
      *same.mutable_checkout() = project.checkout();
      return take_targets(same);
    }
    log_info("{}: analysing the source", project_title(project));
    *request().mutable_analyse() = project;
  }

  void take_analysis(const Project& project) {
    const auto& ranked = project.analysis().functions();
    log_info("{}: ranked {}{}; writing and trying harnesses", project_title(project),
             counted(ranked.size(), "function"),
             ranked.empty() ? "" : ", best " + printable(ranked[0].name()));
    *request().mutable_generate() = project;
  }

  void take_harnesses(const Project& project) {
    if (project.harnesses().harnesses().empty()) return take_targets(project);
    log_info("{}: building {}", project_title(project),
             counted(project.harnesses().harnesses_size(), "target"));
    *request().mutable_build() = project;
  }

  void take_targets(const Project& project) {
    save_project(project);
    for (const Target& target : project.targets())
      *progress_.add_standings()->mutable_target() = target;
    if (project.targets().empty())
      note_gap(project_title(project) + ": no harness works; the report says what was tried", true);
  }

  /// Only a subject's last project is kept.
  void save_project(Project project) const {
    project.clear_work();
    const std::string& subject = project.subject().name();
    ledger_.query("DELETE FROM projects WHERE campaign = $1 AND subject = $2", {subject});
    ledger_.query("INSERT INTO projects VALUES ($1, $2, $3, $4)",
                  {subject, run_.number, message_json(project)});
  }

  void take_allotment(const Allotment& allotment) {
    for (const Slice& slice : allotment.slices()) {
      note_granted(standing_of(slice.target().name()), slice.seconds());
      *requests_.emplace_back().mutable_fuzz() = slice;
    }
  }

  void take_slice(const SliceResult& result) {
    note_returned(standing_of(result.target()), result);
    log_info("{}: {} runs in {}, {} edges", result.target(), result.executions(),
             duration_text(result.seconds()), result.edges());
  }

  void take_report(const Tally& tally) {
    *progress_.mutable_tally() = tally;
    progress_.mutable_tally()->clear_problems();
    for (const std::string& problem : tally.problems()) note_gap(problem, false);
  }

  void take_failure(const Failure& failure) {
    const Content& failed = failure.request();
    if (failed.has_fuzz()) return take_failed_slice(failed.fuzz(), failure);
    if (failed.has_triage()) {
      return note_gap(failed.triage().target().name() + " was not examined: " + failure.reason(),
                      false);
    }
    for (const Project* project : {&failed.check_out(), &failed.analyse(), &failed.generate(),
                                   &failed.build(), &failed.prepare()}) {
      if (!project->has_subject()) continue;
      save_project(*project);
      const std::string& name = project->subject().name();
      return note_gap((name.empty() ? "" : name + ": ") + failure.reason(), failure.bad_input());
    }
    // The run cannot go on without an allotment, a report, or an answer that was lost.
    note_gap(failure.reason(), false);
    progress_.set_phase(Progress::over);
  }

  void take_failed_slice(const Slice& slice, const Failure& failure) {
    Standing& standing = standing_of(slice.target().name());
    SliceResult nothing;
    nothing.set_granted_seconds(slice.seconds());
    note_returned(standing, nothing);
    standing.set_failures(standing.failures() + 1);
    if (standing.dropped()) return;
    standing.set_dropped(failure.bad_input() || standing.failures() >= kFailedSlicesToDrop);
    note_problem(fmt::format("{}: {}: {}", slice.target().name(),
                             standing.dropped() ? "given up" : "a slice was set aside",
                             failure.reason()));
    if (failure.bad_input()) progress_.set_bad_input(true);
  }

  void note_problem(const std::string& text) {
    log_warning("{}", text);
    progress_.add_problems(text);
  }

  void note_if_untested(const std::string& target, const std::string& reason) {
    if (reason.empty()) return;
    note_problem(fmt::format("{} was not tested: {}", target, reason));
    progress_.set_untested_targets(progress_.untested_targets() + 1);
  }

  void note_gap(const std::string& text, bool bad_input) {
    note_problem(text);
    progress_.set_incomplete(true);
    if (bad_input) progress_.set_bad_input(true);
  }

  Standing& standing_of(const std::string& target) {
    for (Standing& standing : *progress_.mutable_standings()) {
      if (standing.target().name() == target) return standing;
    }
    throw UsageError("the run has no target " + printable(target));
  }

  void advance() {
    const auto is_done_with = [&](Progress::Phase phase) {
      return progress_.phase() == phase && progress_.awaited() == 0;
    };
    if (is_done_with(Progress::preparing)) progress_.set_phase(Progress::fuzzing);
    if (is_done_with(Progress::fuzzing) && !keep_fuzzing()) begin_triage();
    if (is_done_with(Progress::triaging)) {
      progress_.set_phase(Progress::reporting);
      Content& report = request();
      *report.mutable_report() = progress_;
    }
    if (is_done_with(Progress::reporting)) progress_.set_phase(Progress::over);
  }

  /// Asks for slices if there is room for any. False once the last has come back.
  bool keep_fuzzing() {
    double left = run_.plan.seconds();
    uint32_t running = 0;
    bool has_target = false;
    for (const Standing& standing : progress_.standings()) {
      left -= standing.seconds() + standing.running_seconds();
      running += standing.running();
      has_target |= !standing.dropped();
    }
    if (!has_target || left < kShortestSliceSeconds) return running > 0;
    uint32_t slots = std::max(count_workers(ledger_, "execution"), 1U);
    if (run_.plan.parallel() > 0) slots = std::min(slots, run_.plan.parallel());
    if (running >= slots) return true;
    AllotmentRequest& allot = *request().mutable_allot();
    *allot.mutable_standings() = progress_.standings();
    allot.set_seconds(run_.plan.seconds());
    allot.set_seconds_left(left);
    allot.set_slice_seconds(run_.plan.slice_seconds());
    allot.set_slots(slots);
    return true;
  }

  void begin_triage() {
    progress_.set_phase(Progress::triaging);
    std::set<std::string> unfuzzed;
    for (const Standing& standing : progress_.standings()) {
      if (standing.dropped()) unfuzzed.insert(standing.target().subject());
    }
    for (const Standing& standing : progress_.standings()) {
      if (standing.slices() == 0) {
        note_if_untested(standing.target().name(), standing.dropped()
                                                       ? "it was given up"
                                                       : "the time ran out before its turn");
        continue;
      }
      unfuzzed.erase(standing.target().subject());
      Triage& triage = *request().mutable_triage();
      *triage.mutable_target() = standing.target();
      triage.set_prune(run_.plan.prune());
      triage.set_prune_above(run_.plan.prune_above());
      triage.set_minimize_seconds(run_.plan.minimize_seconds());
    }
    if (!unfuzzed.empty()) progress_.set_incomplete(true);
  }

  const Ledger& ledger_;
  Run run_;
  Progress& progress_;
  std::vector<Content> requests_;
};

}  // namespace

Conclusion orchestrator_agent(const Job& job) {
  return [message = job.message](const Ledger& ledger) -> std::vector<Content> {
    ledger.lock();
    std::optional<Run> run = find_run(ledger, message.run());
    if (!run || run->is_over()) return {};
    return Turn(ledger, std::move(*run)).take(message.content());
  };
}

Conclusion abandon_run(uint32_t number, std::string reason) {
  return [number, reason = std::move(reason)](const Ledger& ledger) {
    log_warning("run {} cannot go on: {}", number, reason);
    ledger.lock();
    end_run(ledger, number, "failed");
    return std::vector<Content>();
  };
}

}  // namespace reprise::campaign
