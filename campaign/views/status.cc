#include "campaign/views/status.h"

#include "campaign/views/json_parts.h"

namespace reprise::campaign {
namespace {

constexpr uint32_t kRunsOfStatus = 60;

void read_work(const Ledger& ledger, int64_t first_run, Status& status) {
  for (const SqlRow& row :
       ledger.query("SELECT receiver, state, COUNT(*) FROM tasks WHERE campaign = $1"
                    " AND state IN ('queued', 'running') GROUP BY receiver, state")) {
    status.open_tasks[{row[0].text, row[1].text}] = row[2].number();
  }
  for (const SqlRow& row :
       ledger.query("SELECT task, run, type, reason FROM tasks WHERE campaign = $1"
                    " AND state = 'set_aside' AND run >= $2 ORDER BY run DESC, task LIMIT 100",
                    {first_run})) {
    status.set_aside.push_back(
        {row[0].text, static_cast<uint32_t>(row[1].number()), row[2].text, row[3].text});
  }
  for (const SqlRow& row : ledger.query(
           "SELECT workers.worker, agents, MAX(type) FROM workers LEFT JOIN tasks"
           " ON tasks.campaign = $1 AND state = 'running' AND tasks.worker = workers.worker"
           " WHERE workers.campaign = $1 AND expires > now_ms()"
           " GROUP BY workers.worker, agents ORDER BY workers.worker")) {
    status.workers.push_back({row[0].text, row[1].text, row[2].text});
  }
}

}  // namespace

const Run* Status::active() const {
  const auto found = std::ranges::find_if(
      runs, [](const Run& run) { return run.state == "running" || run.state == "paused"; });
  return found == runs.end() ? nullptr : &*found;
}

const Run* Status::last_reported() const {
  const auto found = std::ranges::find_if(runs, [](auto& run) { return run.progress.has_tally(); });
  return found == runs.end() ? nullptr : &*found;
}

Status read_status(const Ledger& ledger) {
  Status status{ledger.campaign, latest_runs(ledger, kRunsOfStatus)};
  const int64_t first_run = status.runs.empty() ? 0 : status.runs.back().number;
  for (const SqlRow& row :
       ledger.query("SELECT state, COUNT(*) FROM runs WHERE campaign = $1 GROUP BY state")) {
    status.run_counts[row[0].text] = row[1].number();
  }
  for (const SqlRow& row : ledger.query(
           "SELECT target, run, target_result FROM results WHERE campaign = $1 AND run >= $2"
           " ORDER BY run",
           {first_run})) {
    status.history[row[0].text].emplace_back(row[1].number(),
                                             message_from<TargetResult>(row[2].text));
  }
  if (const Run* run = status.last_reported())
    status.findings = distinct_findings(tracked_findings(ledger), *run);
  for (const SqlRow& row : ledger.query("SELECT target, packed_finding FROM sightings WHERE "
                                        "campaign = $1 ORDER BY target, id")) {
    status.sightings.emplace_back(row[0].text, message_from<PackedFinding>(row[1].text));
  }
  read_work(ledger, first_run, status);
  return status;
}

std::string status_json(const Status& status) {
  const Run* active = status.active();
  OrderedJson json = {{"format", "reprise-campaign-status"},
                      {"version", 1},
                      {"campaign", status.campaign},
                      {"state", active != nullptr ? active->state : "idle"}};
  for (const char* list :
       {"runs", "history", "findings", "sightings", "tasks", "set_aside", "workers"}) {
    json[list] = OrderedJson::array();
  }
  for (const Run& run : status.runs) json["runs"].push_back(json_object(run));
  for (const auto& [target, results] : status.history) {
    for (const auto& [run, result] : results)
      json["history"].emplace_back(json_object(result))["run"] = run;
  }
  for (const DistinctFinding& finding : status.findings)
    json["findings"].push_back(json_object(finding));
  for (const auto& [target, finding] : status.sightings) {
    json["sightings"].push_back(
        {{"target", target}, {"id", finding.id()}, {"summary", finding.summary()}});
  }
  for (const auto& [kind, count] : status.open_tasks)
    json["tasks"].push_back({{"agent", kind.first}, {"state", kind.second}, {"count", count}});
  for (const Status::SetAside& task : status.set_aside) {
    json["set_aside"].push_back(
        {{"task", task.task}, {"run", task.run}, {"type", task.type}, {"reason", task.reason}});
  }
  for (const Status::Worker& worker : status.workers) {
    json["workers"].push_back(
        {{"name", worker.name}, {"agents", worker.agents}, {"task", worker.task_type}});
  }
  return json_text(json, -1);
}

}  // namespace reprise::campaign
