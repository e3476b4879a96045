// The network beneath the overlay, as network.sh builds it. The fuzzer stands in for a user on each
// node's host, and for the cables and the NAT between them.
#pragma once

#include "kit.h"

namespace plane {

enum Host { kHub, kEast, kHome, kRouter };
inline constexpr int kNodeCount = kRouter;
inline constexpr const char* kHostNames[] = {"hub", "east", "home", "router"};
inline constexpr const char* kHostAddresses[] = {"10.0.0.254", "10.0.0.1", "192.168.1.2",
                                                 "10.0.0.2"};

Host host_named(const std::string& name);

/// Sockets that are opened during its life are in that host's namespace.
class OnHost {
 public:
  explicit OnHost(Host host);
  OnHost(const OnHost&) = delete;
  ~OnHost();

 private:
  Host host_;
};

void open_underlay();

enum Cut { kWhole = 0, kNoIpv4 = 4, kNoIpv6 = 6, kNothing = 46 };

/// Says what a node's link to the others carries. Not for the hub.
void set_cut(Host node, Cut cut);
void set_tunnel_mtu(Host node, uint32_t bytes);
/// As when the router restarts. New mappings get other ports.
void forget_nat_mappings();

}  // namespace plane
