#pragma once

#include <optional>

#include "campaign/database/ledger.h"

/// Every message is a row here before it is in the broker, which only says where to look. A task is
/// `queued`, `running` under a worker's lease, and at last `done`, `set_aside` or `cancelled`.
namespace reprise::campaign {

/// The relay leaves it alone for `head_start_seconds`, in which its sender may publish it.
void add_task(const Ledger& ledger, const Envelope& envelope, double head_start_seconds);

struct Claim {
  std::string envelope;
  uint32_t run = 0;
  uint32_t attempt = 0;  ///< From 1.
};

/// Nothing if the task is over or unknown, another worker's lease holds, or its run is not running.
std::optional<Claim> claim_task(const Ledger& ledger, const std::string& task,
                                const std::string& worker, double lease_seconds);

enum class Lease { held, paused, lost };
Lease renew_lease(const Ledger& ledger, const std::string& task, const std::string& worker,
                  double lease_seconds);

/// With a reason it is set aside, and without one done. False if it is no longer this worker's.
bool end_task(const Ledger& ledger, const std::string& task, const std::string& worker,
              const std::string& reason = "");

void retry_task(const Ledger& ledger, const std::string& task, const std::string& worker,
                const std::string& reason, double delay_seconds);

/// Queues a worker's task again, as if it had never been tried.
void release_tasks_of(const Ledger& ledger, const std::string& worker);

/// Ends every lease. For a process that knows it is the only one.
void forget_workers(const Ledger& ledger);

struct DueTask {
  std::string task;
  std::string receiver;
};

/// Tasks of the running run that should be in the broker by now.
std::vector<DueTask> due_tasks(const Ledger& ledger);
std::string envelope_of_task(const Ledger& ledger, const std::string& task);

/// `agents` is a list of names with spaces between.
void announce_worker(const Ledger& ledger, const std::string& worker, const std::string& agents,
                     double for_seconds);
void withdraw_worker(const Ledger& ledger, const std::string& worker);
uint32_t count_workers(const Ledger& ledger, const std::string& agent);

}  // namespace reprise::campaign
