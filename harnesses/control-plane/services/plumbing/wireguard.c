#include "wireguard.h"

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/wireguard.h>
#include <nettle/curve25519.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../identity.h"

enum { kNetlinkBytes = 1024 };

static int netlink;
static uint16_t family_id;

bool parse_endpoint(const char* text, union endpoint* endpoint) {
  const char* colon = strrchr(text, ':');
  if (colon == NULL || strspn(colon + 1, "0123456789") != strlen(colon + 1)) return false;
  const unsigned long port = strtoul(colon + 1, NULL, 10);
  const bool is_v6 = text[0] == '[' && colon[-1] == ']';
  char host[INET6_ADDRSTRLEN + 1];
  snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * is_v6, text + is_v6);
  *endpoint = (union endpoint){.v6 = {is_v6 ? AF_INET6 : AF_INET, htons(port)}};
  void* address = is_v6 ? (void*)&endpoint->v6.sin6_addr : (void*)&endpoint->v4.sin_addr;
  return port > 0 && port <= UINT16_MAX && inet_pton(endpoint->family, host, address) == 1;
}

void derive_keys(const char* name, uint8_t private_key[kKeyBytes], uint8_t public_key[kKeyBytes]) {
  hash_sha256(name, strlen(name), private_key);
  curve25519_mul_g(public_key, private_key);
}

static struct nlmsghdr* begin_message(void* buffer, uint16_t type, uint8_t command) {
  struct nlmsghdr* message = mnl_nlmsg_put_header(buffer);
  message->nlmsg_type = type;
  message->nlmsg_flags = NLM_F_REQUEST;
  struct genlmsghdr* header = mnl_nlmsg_put_extra_header(message, sizeof *header);
  *header = (struct genlmsghdr){.cmd = command, .version = 1};
  if (type != GENL_ID_CTRL) mnl_attr_put_strz(message, WGDEVICE_A_IFNAME, "wg0");
  return message;
}

/* The kernel acts before send returns, and answers only to report a mistake. */
static void send_message(const struct nlmsghdr* message) {
  while (send(netlink, message, message->nlmsg_len, 0) < 0) {
    if (errno != ENOBUFS) err(1, "netlink");
  }
}

static void find_family(void) {
  uint32_t buffer[kNetlinkBytes / 4] = {0};
  netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
  struct nlmsghdr* message = begin_message(buffer, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
  mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, WG_GENL_NAME);
  send_message(message);
  if (recv(netlink, buffer, sizeof buffer, 0) < 0 || message->nlmsg_type == NLMSG_ERROR) {
    errx(1, "the kernel has no WireGuard");
  }
  const struct nlattr* attribute;
  mnl_attr_for_each(attribute, message, GENL_HDRLEN) {
    if (attribute->nla_type == CTRL_ATTR_FAMILY_ID) family_id = mnl_attr_get_u16(attribute);
  }
}

void wireguard_listen(const uint8_t private_key[kKeyBytes]) {
  find_family();
  uint32_t buffer[kNetlinkBytes / 4] = {0};
  struct nlmsghdr* message = begin_message(buffer, family_id, WG_CMD_SET_DEVICE);
  mnl_attr_put(message, WGDEVICE_A_PRIVATE_KEY, kKeyBytes, private_key);
  mnl_attr_put_u16(message, WGDEVICE_A_LISTEN_PORT, kFormnetPort);
  send_message(message);
}

static void put_allowed_address(struct nlmsghdr* message, in_addr_t address) {
  struct nlattr* list = mnl_attr_nest_start(message, WGPEER_A_ALLOWEDIPS);
  struct nlattr* item = mnl_attr_nest_start(message, 0);
  mnl_attr_put_u16(message, WGALLOWEDIP_A_FAMILY, AF_INET);
  mnl_attr_put_u32(message, WGALLOWEDIP_A_IPADDR, address);
  mnl_attr_put_u8(message, WGALLOWEDIP_A_CIDR_MASK, 32);
  mnl_attr_nest_end(message, item);
  mnl_attr_nest_end(message, list);
}

static void change_peer(const uint8_t* key, uint32_t flags, in_addr_t address,
                        const union endpoint* endpoint) {
  uint32_t buffer[kNetlinkBytes / 4] = {0};
  struct nlmsghdr* message = begin_message(buffer, family_id, WG_CMD_SET_DEVICE);
  struct nlattr* list = mnl_attr_nest_start(message, WGDEVICE_A_PEERS);
  struct nlattr* item = mnl_attr_nest_start(message, 0);
  mnl_attr_put(message, WGPEER_A_PUBLIC_KEY, kKeyBytes, key);
  mnl_attr_put_u32(message, WGPEER_A_FLAGS, flags);
  if (address != 0) put_allowed_address(message, address);
  if (endpoint != NULL) {
    const size_t size = endpoint->family == AF_INET ? sizeof endpoint->v4 : sizeof endpoint->v6;
    mnl_attr_put(message, WGPEER_A_ENDPOINT, size, endpoint);
  }
  mnl_attr_nest_end(message, item);
  mnl_attr_nest_end(message, list);
  send_message(message);
}

void wireguard_set_peer(const uint8_t key[kKeyBytes], in_addr_t address,
                        const union endpoint* endpoint) {
  change_peer(key, 0, address, endpoint);
}

void wireguard_remove_peer(const uint8_t key[kKeyBytes]) {
  change_peer(key, WGPEER_F_REMOVE_ME, 0, NULL);
}
