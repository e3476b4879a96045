#include "settings.h"

#include <linux/genetlink.h>
#include <linux/wireguard.h>
#include <net/if.h>
#include <reprise.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

struct message {
  struct nlmsghdr header;
  struct genlmsghdr command;
  uint8_t attributes[4096];
};

static const char kDevice[] = "wg0";
static int netlink;
static uint16_t family;
static uint8_t peer_key[WG_KEY_LEN];
static struct message request;
static struct message reply;

static void begin(uint16_t type, uint8_t command) {
  request.header = (struct nlmsghdr){NLMSG_LENGTH(GENL_HDRLEN), type, NLM_F_REQUEST};
  request.command = (struct genlmsghdr){command, WG_GENL_VERSION};
}

static void append(const void* data, size_t size) {
  memcpy((uint8_t*)&request + request.header.nlmsg_len, data, size);
  request.header.nlmsg_len += NLA_ALIGN(size);
}

/* The caller appends the `size` bytes of its value. */
static void open_attribute(uint16_t type, size_t size) {
  append(&(struct nlattr){NLA_HDRLEN + size, type}, NLA_HDRLEN);
}

static void append_name(uint16_t type, const char* name) {
  open_attribute(type, strlen(name) + 1);
  append(name, strlen(name) + 1);
}

/* The kernel has answered by the time that `send` returns. Keeps the first part of its answer. */
static void exchange(void) {
  send(netlink, &request, request.header.nlmsg_len, 0);
  recv(netlink, &reply, sizeof reply, 0);
  while (recv(netlink, &request, sizeof request, 0) > 0) continue;
}

/* Returns the value of the first attribute of that type, from `at` on. */
static const uint8_t* value_of(const uint8_t* at, uint16_t type) {
  for (struct nlattr header;; at += NLA_ALIGN(header.nla_len)) {
    memcpy(&header, at, sizeof header);
    REPRISE_CHECK(header.nla_len != 0, "netlink's answer lacks attribute %u", type);
    if ((header.nla_type & NLA_TYPE_MASK) == type) return at + NLA_HDRLEN;
  }
}

void open_settings(void) {
  netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_GENERIC);
  begin(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
  append_name(CTRL_ATTR_FAMILY_NAME, WG_GENL_NAME);
  exchange();
  memcpy(&family, value_of(reply.attributes, CTRL_ATTR_FAMILY_ID), sizeof family);
  list_settings();
  const uint8_t* first_peer = value_of(value_of(reply.attributes, WGDEVICE_A_PEERS), 0);
  memcpy(peer_key, value_of(first_peer, WGPEER_A_PUBLIC_KEY), sizeof peer_key);
}

void list_settings(void) {
  begin(family, WG_CMD_GET_DEVICE);
  request.header.nlmsg_flags |= NLM_F_DUMP;
  append_name(WGDEVICE_A_IFNAME, kDevice);
  exchange();
}

void set_device(const uint8_t* attributes, uint8_t size) {
  begin(family, WG_CMD_SET_DEVICE);
  append_name(WGDEVICE_A_IFNAME, kDevice);
  append(attributes, size);
  exchange();
}

void set_peer(uint8_t peer, const uint8_t* attributes, uint8_t size) {
  const size_t peer_size = NLA_HDRLEN + WG_KEY_LEN + NLA_ALIGN(size);
  uint8_t key[WG_KEY_LEN];
  memcpy(key, peer_key, sizeof key);
  key[1] ^= peer;
  begin(family, WG_CMD_SET_DEVICE);
  append_name(WGDEVICE_A_IFNAME, kDevice);
  open_attribute(WGDEVICE_A_PEERS | NLA_F_NESTED, NLA_HDRLEN + peer_size);
  open_attribute(NLA_F_NESTED, peer_size);
  open_attribute(WGPEER_A_PUBLIC_KEY, sizeof key);
  append(key, sizeof key);
  append(attributes, size);
  exchange();
}

void set_link(int up) {
  struct ifreq link = {.ifr_flags = up ? IFF_UP : 0};
  memcpy(link.ifr_name, kDevice, sizeof kDevice);
  ioctl(netlink, SIOCSIFFLAGS, &link);
}
