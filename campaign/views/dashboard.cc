#include <fmt/core.h>

#include "campaign/views/run_report.h"
#include "campaign/views/status.h"
#include "model/pages/wording.h"

namespace reprise::campaign {
namespace {

std::string minute_text(int64_t seconds_since_1970) {
  return utc_time(seconds_since_1970).substr(0, 16).replace(10, 1, " ");
}

double seconds_fuzzed(const Run& run) {
  double seconds = 0;
  for (const Standing& standing : run.progress.standings()) seconds += standing.seconds();
  return seconds;
}

/// Empty unless this host has the file.
std::string report_link(const Settings& settings, uint32_t run, const std::string& target = "") {
  const std::string file = (target.empty() ? "" : "targets/" + target + "/") + "report.html";
  std::error_code unreadable;
  return fs::exists(settings.report_folder(run) / file, unreadable)
             ? fmt::format("reports/{}/{}", run, file)
             : "";
}

Section overview_section(const Status& status, const Settings& settings, int64_t now) {
  Section section;
  std::vector<std::string>& lines = section.paragraphs;
  if (const Run* run = status.active()) {
    lines.push_back(fmt::format("Run {} is {}: {}, with {} of {} done.", run->number, run->state,
                                Progress::Phase_Name(run->progress.phase()),
                                duration_text(seconds_fuzzed(*run)),
                                duration_text(run->plan.seconds())));
    if (status.workers.empty()) lines.emplace_back("No agent is at work.");
  } else {
    lines.emplace_back("No run is under way.");
  }
  if (const Run* run = status.last_reported())
    lines.push_back(
        fmt::format("{} after run {}.", tally_text(run->progress.tally()), run->number));
  for (const Occasion& occasion : settings.occasions) {
    if (!occasion.recurrence) continue;
    lines.push_back(fmt::format("The next {} run is due at {} UTC.", occasion.name,
                                minute_text(occasion.recurrence->next(now))));
  }
  return section;
}

Section tracked_section(const Status& status, const Settings& settings) {
  Section section{"Findings", {}, {"Priority", "Status", "Target", "Finding", "Since run", "Due"}};
  for (const DistinctFinding& distinct : status.findings) {
    const TrackedFinding& finding = distinct.finding;
    section.rows.push_back(
        {Cell::badge(finding.severity()), Cell::badge(finding.status()), finding.target(),
         Cell(finding.summary(), report_link(settings, finding.last_run(), finding.target())),
         Cell::number(finding.first_run()), Cell::figure(finding.due().substr(0, 10))});
  }
  return section;
}

Section sightings_section(const Status& status) {
  Section section{"Met, and not yet examined", {}, {"Target", "Id", "Finding"}};
  for (const auto& [target, finding] : status.sightings)
    section.rows.push_back({target, finding.id(), finding.summary()});
  return section;
}

Section standings_section(const Status& status) {
  Section section{"This run", {}, {"Target", "Time", "Slices", "Under way", "Runs", "Edges"}};
  if (status.active() == nullptr) return section;
  for (const Standing& standing : status.active()->progress.standings()) {
    section.rows.push_back({standing.target().name(),
                            Cell::figure(duration_text(standing.seconds())),
                            Cell::number(standing.slices()), Cell::number(standing.running()),
                            Cell::number(standing.executions()), Cell::number(standing.edges())});
  }
  return section;
}

Section history_section(const Status& status, const Settings& settings) {
  Section section{
      "Targets",
      {},
      {"Target", "Last run", "Time", "Runs", "Corpus", "Lines", "Edges", "Edges, run by run"}};
  for (const auto& [target, results] : status.history) {
    std::vector<double> edges;
    edges.reserve(results.size());
    for (const auto& [run, result] : results) edges.push_back(result.edges());
    const auto& [run, last] = results.back();
    section.rows.push_back({Cell(target, report_link(settings, run, target)), Cell::number(run),
                            Cell::figure(duration_text(last.seconds())),
                            Cell::number(last.executions()), Cell::number(last.corpus_entries()),
                            Cell::figure(percent_text(last.lines_covered(), last.lines_total())),
                            Cell::number(last.edges()), Cell::chart(edges)});
  }
  return section;
}

Section runs_section(const Status& status, const Settings& settings) {
  Section section{
      "Runs", {}, {"Run", "State", "Occasion", "Started (UTC)", "Fuzzing", "Open", "New", "Fixed"}};
  for (const Run& run : status.runs) {
    const Tally& tally = run.progress.tally();
    const bool is_untested = run.state == "finished" && tally.untested_targets() != 0;
    const auto count = [&](uint32_t n) {
      return run.progress.has_tally() ? Cell::number(n) : Cell::figure("");
    };
    section.rows.push_back({Cell(std::to_string(run.number), report_link(settings, run.number)),
                            Cell::badge(is_untested ? "untested" : run.state), run.occasion,
                            minute_text(run.started_ms / 1000),
                            Cell::figure(duration_text(seconds_fuzzed(run))), count(tally.open()),
                            count(tally.new_()), count(tally.fixed())});
  }
  return section;
}

}  // namespace

Page status_page(const Status& status, const Settings& settings, int64_t now) {
  Section problems{"Problems of the last report"};
  if (const Run* run = status.last_reported())
    problems.paragraphs.assign(run->progress.problems().begin(), run->progress.problems().end());
  Section set_aside{"Tasks set aside", {}, {"Run", "Task", "Type", "Reason"}};
  for (const Status::SetAside& task : status.set_aside)
    set_aside.rows.push_back({std::to_string(task.run), task.task, task.type, task.reason});
  Section workers{"Workers", {}, {"Worker", "Task", "Agents"}};
  for (const Status::Worker& worker : status.workers)
    workers.rows.push_back({worker.name, worker.task_type, worker.agents});
  return {"Campaign " + status.campaign,
          {overview_section(status, settings, now), problems, tracked_section(status, settings),
           sightings_section(status), standings_section(status), history_section(status, settings),
           runs_section(status, settings), set_aside, workers},
          true};
}

}  // namespace reprise::campaign
