#include "campaign/node.h"

#include "base/log.h"

namespace reprise::campaign {

Node::Node(const Site& site, const std::vector<Agent>& agents) : site_(site) {
  site.brokers("probe")->tasks_for("orchestrator");
  if (!site.is_fleet()) forget_workers({*site.open_database(), site.settings.name});
  std::vector<Agent> orchestrator;
  std::vector<Agent> quick;
  std::vector<Agent> slow;
  for (const Agent& agent : agents)
    (agent.name == "orchestrator" ? orchestrator : agent.is_quick ? quick : slow).push_back(agent);
  if (!orchestrator.empty()) lanes_.emplace_back(site, orchestrator);
  if (!quick.empty()) lanes_.emplace_back(site, quick);
  for (uint32_t job = 0; job < site.settings.jobs && !slow.empty(); ++job)
    lanes_.emplace_back(site, slow);

  for (Lane& lane : lanes_)
    threads_.push_back(std::async(std::launch::async, &Lane::work, &lane, stop_.get_token()));
  if (!orchestrator.empty()) threads_.push_back(std::async(std::launch::async, &Node::relay, this));
}

Node::~Node() { stop_.request_stop(); }

void Node::relay() const {
  constexpr int kRoundsPerTidying = 1000;
  const std::stop_token stop = stop_.get_token();
  const std::unique_ptr<Broker> broker = site_.brokers("relay");
  std::unique_ptr<Database> database;
  int round = 0;
  do {
    try {
      persist(stop, [&] {
        if (!database) database = site_.open_database();
        if (const size_t count = relay_tasks({*database, site_.settings.name}, *broker))
          log_debug("published {} tasks from the database", count);
        if (++round % kRoundsPerTidying != 0) return;
        for (const Agent& agent : all_agents()) broker->tidy(agent.name);
      });
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) log_warning("{}", site_.secrets.redacted(error.what()));
    }
  } while (rest(stop, 0.5));
}

bool Node::stop(double patience_seconds) {
  stop_.request_stop();
  const auto deadline = std::chrono::steady_clock::now() +
                        std::chrono::milliseconds(static_cast<int64_t>(patience_seconds * 1000));
  bool all_ended = true;
  for (const std::future<void>& thread : threads_)
    all_ended &= thread.wait_until(deadline) == std::future_status::ready;
  if (all_ended) return true;
  try {
    const std::unique_ptr<Database> database = site_.open_database();
    for (const Lane& lane : lanes_) release_tasks_of({*database, site_.settings.name}, lane.name());
  } catch (const std::runtime_error& error) {
    log_warning("{}; this process's tasks wait for their leases to end", error.what());
  }
  return false;
}

}  // namespace reprise::campaign
