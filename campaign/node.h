#pragma once

#include <future>
#include <list>

#include "campaign/lane.h"

namespace reprise::campaign {

/// Some agents at work in this process, from construction until `stop`.
///
/// The orchestrator has a lane to itself, and so have the two other quick agents, so that neither
/// waits behind a build or a slice. The rest share `jobs` lanes.
class Node {
 public:
  /// Throws Unavailable if the broker cannot be reached. Without a fleet, no other process may run
  /// this campaign's agents.
  Node(const Site& site, const std::vector<Agent>& agents);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  /// False if an agent is still inside a step that cannot be interrupted. Its task is then queued
  /// again, and the process should exit without waiting for the destructor.
  bool stop(double patience_seconds);

 private:
  void relay() const;

  const Site& site_;
  std::stop_source stop_;
  std::list<Lane> lanes_;
  std::vector<std::future<void>> threads_;
};

}  // namespace reprise::campaign
