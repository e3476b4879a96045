#include "underlay.h"

#include <err.h>
#include <fcntl.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_conntrack.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>

namespace plane {
namespace {

struct HostHandles {
  int space, netlink;
  unsigned cable, tunnel;
} handles[kRouter + 1];

int conntrack;

template <typename Message>
void send_to_kernel(int socket, Message& message, uint16_t type) {
  message.header.nlmsg_len = sizeof message;
  message.header.nlmsg_type = type;
  message.header.nlmsg_flags = NLM_F_REQUEST;
  // The kernel acts before send returns, and answers only to report a mistake.
  if (send(socket, &message, sizeof message, 0) < 0 ||
      recv(socket, &message, sizeof message, MSG_DONTWAIT) > 0) {
    errx(1, "the kernel refuses a netlink request of type %d", type);
  }
}

void set_link(Host host, unsigned device, uint16_t attribute, uint32_t value) {
  struct {
    nlmsghdr header;
    ifinfomsg link;
    rtattr attribute;
    uint32_t value;
  } message{{}, {}, {RTA_LENGTH(sizeof value), attribute}, value};
  message.link.ifi_index = static_cast<int>(device);
  send_to_kernel(handles[host].netlink, message, RTM_SETLINK);
}

}  // namespace

Host host_named(const std::string& name) {
  return name == "hub" ? kHub : name == "east" ? kEast : kHome;
}

OnHost::OnHost(Host host) : host_(host) {
  if (host != kHub && setns(handles[host].space, CLONE_NEWNET) < 0) err(1, "%s", kHostNames[host]);
}

OnHost::~OnHost() {
  if (host_ != kHub) setns(handles[kHub].space, CLONE_NEWNET);
}

void open_underlay() {
  for (const Host host : {kHub, kEast, kHome, kRouter}) {
    HostHandles& own = handles[host];
    own.space = open(kit::format("/run/netns/%s", kHostNames[host]).c_str(), O_RDONLY);
    const OnHost there(host);
    own.netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    own.cable = if_nametoindex("eth0");
    own.tunnel = if_nametoindex("wg0");
    if (host == kRouter) conntrack = socket(AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER);
  }
}

void set_cut(Host node, Cut cut) {
  const Host host = node == kHome ? kRouter : node;
  set_link(host, handles[host].cable, IFLA_GROUP, cut);
}

void set_tunnel_mtu(Host node, uint32_t bytes) {
  set_link(node, handles[node].tunnel, IFLA_MTU, bytes);
}

void forget_nat_mappings() {
  struct {
    nlmsghdr header;
    nfgenmsg family;
  } message{};
  send_to_kernel(conntrack, message, NFNL_SUBSYS_CTNETLINK << 8 | IPCTNL_MSG_CT_DELETE);
}

}  // namespace plane
