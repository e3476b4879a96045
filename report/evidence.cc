#include "report/evidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/phrases.h"

namespace reprise {
namespace {

std::string with_total(const std::string& value, const std::string& total) {
  return value == total ? value : fmt::format("{} ({} with earlier runs)", value, total);
}

std::string needs_text(const ReportedFinding& finding) {
  const size_t switches =
      std::ranges::count(finding.plan.triggers, "switch", &PortableTrigger::action);
  std::vector<std::string> parts;
  if (finding.needs.schedule) {
    parts.push_back(switches == 0 ? "a particular order of tasks (a race, CWE-362)"
                                  : fmt::format("a schedule with {} (a race, CWE-362)",
                                                counted(switches, "switch", "switches")));
  }
  if (finding.needs.faults) {
    parts.push_back(counted(finding.plan.triggers.size() - switches, "injected fault"));
  }
  return join(parts, " and ");
}

std::string input_text(const ReportedFinding& finding) {
  std::string text = counted(finding.input_bytes, "byte");
  if (finding.original_input_bytes > finding.input_bytes) {
    text += fmt::format(", down from {}", with_commas(finding.original_input_bytes));
  }
  return text + (finding.minimized ? ", minimised" : "");
}

std::string hang_text(const HangCheck& hang) {
  if (hang.budget_ns == 0) return "";
  if (hang.finished_ns != 0)
    return "ends after computing for " + virtual_time_text(hang.finished_ns);
  return "does not end within " + virtual_time_text(hang.budget_ns) + " of virtual time";
}

Facts without_empty(Facts facts) {
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

}  // namespace

EarlierRun as_earlier_run(const Report& report) {
  const CodeCoverage& coverage = report.coverage;
  return {report.run,     report.counts,     coverage.kind,
          coverage.lines, coverage.branches, coverage.blocks};
}

std::vector<std::string> history_titles() {
  return {"Started", "Snapshot", "Executions", "Lines", "Branches",
          "Blocks",  "Kind",     "Open",       "New",   "Fixed"};
}

std::vector<std::vector<std::string>> history_rows(const Report& report) {
  constexpr size_t kShortIdDigits = 10;
  std::vector<EarlierRun> runs = {as_earlier_run(report)};
  runs.insert(runs.end(), report.earlier_runs.rbegin(), report.earlier_runs.rend());
  std::vector<std::vector<std::string>> rows;
  rows.reserve(runs.size());
  for (const auto& [run, counts, kind, lines, branches, blocks] : runs) {
    rows.push_back({run.started, run.snapshot.substr(0, kShortIdDigits),
                    with_commas(run.executions), percent_text(lines), percent_text(branches),
                    percent_text(blocks), kind, with_commas(counts.open), with_commas(counts.fresh),
                    with_commas(counts.fixed)});
  }
  return rows;
}

Facts run_evidence(const Report& report) {
  const RunSummary& run = report.run;
  const CodeCoverage& coverage = report.coverage;
  const auto if_measured = [](const Covered& share) {
    return share.total ? share_text(share) : "";
  };
  return without_empty(
      {{"Target", report.target.name},
       {"Component", report.target.component},
       {"Label", label_sentence(report.target)},
       {"Started", run.started},
       {"Fuzzing time", with_total(duration_text(run.seconds), duration_text(run.total_seconds))},
       {"Executions", with_total(with_commas(run.executions), with_commas(run.total_executions))},
       {"Distinct crashes", with_commas(report.counts.crashes)},
       {"Distinct hangs and deadlocks", with_commas(report.counts.hangs)},
       {"Distinct memory findings", with_commas(report.counts.memory)},
       {"Distinct logic findings", with_commas(report.counts.logic)},
       {"Runs that the watchdog stopped",
        run.watchdog_stops ? with_commas(run.watchdog_stops) : ""},
       {"Kind of coverage", coverage.kind},
       {"Line coverage", if_measured(coverage.lines)},
       {"Branch coverage", if_measured(coverage.branches)},
       {"Block coverage", if_measured(coverage.blocks)},
       {"Corpus entries", with_commas(run.corpus_entries)},
       {"New corpus entries", with_commas(run.new_corpus_entries)},
       {"Seed", std::to_string(run.seed)},
       {"Snapshot", run.snapshot},
       {"Fuzzed by Reprise", report.versions.reprise},
       {"Analysed by Reprise", report.versions.analyzer},
       {"Guest kernel", report.versions.guest_kernel},
       {"Compilers", join(report.versions.compilers, "; ")},
       {"Engine host", run.accel},
       {"Command", run.command}});
}

Facts finding_evidence(const ReportedFinding& finding) {
  const Classification& rating = finding.classification;
  const ReplayRate& replay = finding.replay;
  const bool was_run = replay.runs != 0;
  return without_empty(
      {{"Status", std::string(status_name(finding.status)) +
                      (finding.note.empty() ? "" : ": " + finding.note)},
       {"Priority",
        fmt::format("{} ({}), because {}", rating.severity, rating.category, rating.reason)},
       {"Weakness", cwe_text(rating)},
       {"Message", finding.detail},
       {"Needs", needs_text(finding)},
       {"Replays", !was_run ? ""
                            : fmt::format("{} of {}, {} with the recorded digest",
                                          replay.reproduced, replay.runs, replay.same_digest)},
       {"Given longer", hang_text(finding.hang)},
       {"Input", was_run ? input_text(finding) : ""},
       {"First seen", date_of(finding.first_seen)},
       {"Deadline", deadline_text(finding)},
       {"Also known as", join(finding.duplicates, ", ")},
       {"Fingerprint", finding.fingerprint.text},
       {"Snapshot", finding.snapshot}});
}

}  // namespace reprise
