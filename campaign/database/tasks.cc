#include "campaign/database/tasks.h"

namespace reprise::campaign {
namespace {

constexpr char kHeldTask[] =
    " WHERE campaign = $1 AND task = $2 AND worker = $3 AND state = 'running'";
constexpr char kStateOfItsRun[] =
    "(SELECT state FROM runs WHERE runs.campaign = tasks.campaign AND runs.run = tasks.run)";

int64_t in_milliseconds(double seconds) { return static_cast<int64_t>(seconds * 1000); }

}  // namespace

void add_task(const Ledger& ledger, const Envelope& envelope, double head_start_seconds) {
  ledger.query(
      "INSERT INTO tasks VALUES ($2, $1, $3, $4, $5, 'queued', 0, '', now_ms() + $6, '', $7)",
      {envelope.task_id(), envelope.run(), envelope.receiver(), envelope.type(),
       in_milliseconds(head_start_seconds), message_json(envelope)});
}

std::optional<Claim> claim_task(const Ledger& ledger, const std::string& task,
                                const std::string& worker, double lease_seconds) {
  // Its own lease does not stop a worker, whose claim may have been made and the reply lost.
  const SqlRows rows = ledger.query(
      std::string(
          "UPDATE tasks SET state = 'running', worker = $3, due = now_ms() + $4,"
          " attempts = attempts + 1 WHERE campaign = $1 AND task = $2"
          " AND (state = 'queued' OR state = 'running' AND (due <= now_ms() OR worker = $3))"
          " AND ") +
          kStateOfItsRun + " = 'running' RETURNING envelope, run, attempts",
      {task, worker, in_milliseconds(lease_seconds)});
  if (rows.empty()) return std::nullopt;
  return Claim{rows[0][0].text, static_cast<uint32_t>(rows[0][1].number()),
               static_cast<uint32_t>(rows[0][2].number())};
}

Lease renew_lease(const Ledger& ledger, const std::string& task, const std::string& worker,
                  double lease_seconds) {
  const SqlRows rows = ledger.query(std::string("UPDATE tasks SET due = now_ms() + $4") +
                                        kHeldTask + " RETURNING " + kStateOfItsRun,
                                    {task, worker, in_milliseconds(lease_seconds)});
  if (rows.empty()) return Lease::lost;
  return rows[0][0].text == "paused" ? Lease::paused : Lease::held;
}

bool end_task(const Ledger& ledger, const std::string& task, const std::string& worker,
              const std::string& reason) {
  return !ledger
              .query(std::string("UPDATE tasks SET state = $4, reason = $5") + kHeldTask +
                         " RETURNING 1",
                     {task, worker, reason.empty() ? "done" : "set_aside", reason})
              .empty();
}

void retry_task(const Ledger& ledger, const std::string& task, const std::string& worker,
                const std::string& reason, double delay_seconds) {
  ledger.query(std::string("UPDATE tasks SET state = 'queued', reason = $4, due = now_ms() + $5") +
                   kHeldTask,
               {task, worker, reason, in_milliseconds(delay_seconds)});
}

void release_tasks_of(const Ledger& ledger, const std::string& worker) {
  ledger.query(
      "UPDATE tasks SET state = 'queued', attempts = attempts - 1, due = 0"
      " WHERE campaign = $1 AND state = 'running' AND worker = $2",
      {worker});
}

void forget_workers(const Ledger& ledger) {
  ledger.query("UPDATE tasks SET due = 0 WHERE campaign = $1 AND state IN ('queued', 'running')");
  ledger.query("DELETE FROM workers WHERE campaign = $1");
}

std::vector<DueTask> due_tasks(const Ledger& ledger) {
  std::vector<DueTask> tasks;
  for (const SqlRow& row :
       ledger.query(std::string("SELECT task, receiver FROM tasks WHERE campaign = $1"
                                " AND state IN ('queued', 'running') AND due <= now_ms() AND ") +
                    kStateOfItsRun + " = 'running' ORDER BY due")) {
    tasks.push_back({row[0].text, row[1].text});
  }
  return tasks;
}

std::string envelope_of_task(const Ledger& ledger, const std::string& task) {
  const SqlRows rows =
      ledger.query("SELECT envelope FROM tasks WHERE campaign = $1 AND task = $2", {task});
  return rows.empty() ? "" : rows[0][0].text;
}

void announce_worker(const Ledger& ledger, const std::string& worker, const std::string& agents,
                     double for_seconds) {
  ledger.query(
      "INSERT INTO workers VALUES ($2, $1, $3, now_ms() + $4)"
      " ON CONFLICT (worker) DO UPDATE SET expires = excluded.expires",
      {worker, agents, in_milliseconds(for_seconds)});
}

void withdraw_worker(const Ledger& ledger, const std::string& worker) {
  ledger.query("DELETE FROM workers WHERE campaign = $1 AND worker = $2", {worker});
}

uint32_t count_workers(const Ledger& ledger, const std::string& agent) {
  return ledger
      .query(
          "SELECT COUNT(*) FROM workers WHERE campaign = $1 AND expires > now_ms()"
          " AND agents LIKE $2",
          {"%" + agent + "%"})[0][0]
      .number();
}

}  // namespace reprise::campaign
