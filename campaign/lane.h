#pragma once

#include <mutex>

#include "campaign/agents/agent.h"
#include "campaign/database/tasks.h"

namespace reprise::campaign {

/// One worker: takes the tasks of some agents, one at a time.
///
/// A task may be delivered, and even worked on, more than once. It takes effect once, because its
/// conclusion, its replies and its end are one transaction, which only the lease's holder commits.
class Lane {
 public:
  Lane(const Site& site, std::vector<Agent> agents);

  const std::string& name() const { return name_; }

  /// Until `stop`. It outlasts any failure of the servers.
  void work(const std::stop_token& stop);

 private:
  void take(const Delivery& delivery, const std::stop_token& stop);
  Conclusion perform(const Envelope& message, const Delivery& delivery,
                     const std::stop_token& stop);
  void keep_lease(const Delivery& delivery, std::stop_source& interruption,
                  const std::stop_token& done);
  /// With a reason, the task is set aside.
  void conclude(const Delivery& delivery, uint32_t run, const Conclusion& conclusion,
                const std::string& reason, const std::stop_token& stop);
  void announce();
  void use_database(const std::stop_token& stop, const std::function<void()>& work);

  const Site& site_;
  const std::vector<Agent> agents_;
  std::vector<std::string> receivers_;
  std::string name_;
  fs::path scratch_;
  Fd scratch_lock_;
  std::unique_ptr<Broker> broker_;  ///< While an agent works, only the lease's thread uses it.
  std::mutex database_mutex_;
  std::unique_ptr<Database> database_;
  const Ledger ledger_;
  double next_announcement_ = 0;
};

/// Publishes the due tasks that the broker does not have, and returns their count. This mends a
/// broker that lost its data, and a sender that died between its commit and publishing.
size_t relay_tasks(const Ledger& ledger, Broker& broker);

}  // namespace reprise::campaign
