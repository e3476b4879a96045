#pragma once

#include <set>

#include "campaign/database/ledger.h"
#include "campaign/site.h"

namespace reprise::campaign {

/// One task, and the means to do it. What it asks of the store or the database waits out their
/// absence, and throws Stopped if `stop` fires meanwhile.
struct Job {
  const Envelope& message;
  const Site& site;
  fs::path scratch;  ///< Does not exist yet, and is removed afterwards.
  std::stop_token stop;
  /// A transaction of its own. The task may be done again, so repeating it must do no harm.
  std::function<void(const std::function<void(const Ledger&)>&)> transact;

  const Content& content() const { return message.content(); }
  void check_stop() const;

  /// These two return the address.
  std::string store_file(const fs::path& file) const;
  std::string store_folder(const fs::path& folder,
                           const std::set<std::string>& left_out = {}) const;
  fs::path fetch_file(const std::string& address) const;
  void fetch_folder(const std::string& address, const fs::path& folder) const;
};

/// The part of a task that takes effect exactly once, inside the transaction that ends it. Returns
/// the messages to send. It must not refer to the Job, and may be called again after a rollback.
using Conclusion = std::function<std::vector<Content>(const Ledger&)>;

Conclusion reply_with(Content content);

/// Ends the run as failed.
Conclusion abandon_run(uint32_t number, std::string reason);

/// `handle` throws UsageError if another attempt would not help.
struct Agent {
  std::string name;
  std::function<Conclusion(const Job&)> handle;
  bool is_quick = false;  ///< It runs no build and no guest.
};

Conclusion orchestrator_agent(const Job& job);
Conclusion repository_agent(const Job& job);
Conclusion analysis_agent(const Job& job);
Conclusion harness_agent(const Job& job);
Conclusion build_agent(const Job& job);
Conclusion strategy_agent(const Job& job);
Conclusion execution_agent(const Job& job);
Conclusion results_agent(const Job& job);
Conclusion reporting_agent(const Job& job);

std::vector<Agent> all_agents();

}  // namespace reprise::campaign
