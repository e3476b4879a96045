#pragma once

#include <set>

#include "agents/init/plan.h"

namespace reprise::init {

/// The guest's network namespaces; index 0 is the main one. Lives as long as the guest.
///
/// With more than one, each has a TAP device named eth0 and a thread of init carries the frames.
/// Neighbours are static and IPv6 is off there, so every frame is one that a target sent.
class Network {
 public:
  explicit Network(const Plan& plan);

  /// Moves the calling thread.
  void enter(size_t index) const;

  /// The TCP ports that listen and the UDP ports that are bound in a namespace.
  std::set<uint32_t> open_ports(size_t index) const;

 private:
  std::vector<int> namespace_fds_;
};

}  // namespace reprise::init
