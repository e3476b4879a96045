#include "campaign/agents/agent.h"

#include "campaign/digests.h"
#include "campaign/store/archive.h"

namespace reprise::campaign {

void Job::check_stop() const {
  if (stop.stop_requested()) throw Stopped();
}

std::string Job::store_file(const fs::path& file) const {
  std::string address = sha256_of_file(file);
  transact([&](const Ledger& ledger) {
    ledger.query("INSERT INTO objects VALUES ($1, $2) ON CONFLICT DO NOTHING", {address});
  });
  persist(stop, [&] { site.store->put(file, address); });
  return address;
}

std::string Job::store_folder(const fs::path& folder, const std::set<std::string>& left_out) const {
  const TemporaryFolder packed(scratch);
  pack_folder(folder, packed.path() / "archive", left_out);
  return store_file(packed.path() / "archive");
}

fs::path Job::fetch_file(const std::string& address) const {
  fs::path file;
  persist(stop, [&] { file = site.store->fetch(address); });
  return file;
}

void Job::fetch_folder(const std::string& address, const fs::path& folder) const {
  unpack_folder(fetch_file(address), folder);
}

Conclusion reply_with(Content content) {
  return [content = std::move(content)](const Ledger&) { return std::vector{content}; };
}

std::vector<Agent> all_agents() {
  return {{"orchestrator", orchestrator_agent, true},
          {"repository", repository_agent},
          {"analysis", analysis_agent},
          {"harness", harness_agent},
          {"build", build_agent},
          {"strategy", strategy_agent, true},
          {"execution", execution_agent},
          {"results", results_agent},
          {"reporting", reporting_agent, true}};
}

}  // namespace reprise::campaign
