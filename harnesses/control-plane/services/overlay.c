/* What the nodes say to each other, in datagrams inside the tunnels.
 *
 * Each node greets those before it at intervals. That keeps a NAT's mapping open, and lets
 * WireGuard learn where the sender is now. When a greeting goes unanswered, the next endpoint is
 * tried. The hub announces each registry until it is acknowledged. Probes are echoed. */
#include <err.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

#include "formnet.h"

enum kind { kGreeting = 'G', kAnswer = 'g', kRegistry = 'R', kReceipt = 'r', kProbe = 'P' };
enum { kOverlayPort = 51821, kGreetingMs = 20000, kPatienceMs = 6000, kFirstRetryMs = 1000 };

static const int64_t kNever = INT64_MAX;
static const char* const kFixedEndpoints[kHome][2] = {{"10.0.0.254:51820", "[fd00::254]:51820"},
                                                      {"10.0.0.1:51820", "[fd00::1]:51820"}};

/* One for each other node. It is greeted if it comes before this one, and gets the hub's news. */
static struct link {
  int64_t due_ms;
  int unanswered;
  uint32_t known_version;
} links[kNodeCount];

static int datagrams;
static int wake_up;

static int64_t now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static struct sockaddr_in address_of(int node) {
  return (struct sockaddr_in){AF_INET, htons(kOverlayPort), {overlay_address(node + 1)}, {0}};
}

static void send_to(int node, char kind, const void* contents, size_t size) {
  char datagram[1 + sizeof registry] = {kind};
  memcpy(datagram + 1, contents, size);
  const struct sockaddr_in address = address_of(node);
  sendto(datagrams, datagram, 1 + size, 0, (const struct sockaddr*)&address, sizeof address);
}

/* Every second attempt is the first endpoint, which is the likeliest to work again. */
static void try_endpoint(int node, int attempt) {
  const struct peer* peer = &registry.peers[node];
  const char* others[] = {kFixedEndpoints[node][1], peer->candidates[0], peer->candidates[1]};
  union endpoint endpoint;
  if (attempt % 2 == 0 || !parse_endpoint(others[attempt / 2 % 3], &endpoint)) {
    parse_endpoint(kFixedEndpoints[node][0], &endpoint);
  }
  wireguard_set_peer(peer->key, 0, &endpoint);
}

static void greet(int node, int64_t now) {
  struct link* link = &links[node];
  if (link->unanswered > 0 && own_node == kHome && has_bug("punch-gives-up")) {
    link->due_ms = kNever;
    return;
  }
  if (link->unanswered > 0) try_endpoint(node, link->unanswered - 1);
  send_to(node, kGreeting, "", 0);
  ++link->unanswered;
  link->due_ms = now + kPatienceMs;
}

static void announce(int node, int64_t now) {
  struct link* link = &links[node];
  link->due_ms = kNever;
  if (link->known_version >= registry.version) return;
  if (link->unanswered == 3 && has_bug("announce-gives-up")) return;
  send_to(node, kRegistry, &registry, sizeof registry);
  link->due_ms = now + (kFirstRetryMs << (link->unanswered < 3 ? link->unanswered : 3));
  ++link->unanswered;
}

void announce_soon(void) {
  for (int node = kEast; node < kNodeCount; ++node) {
    links[node].due_ms = 0;
    links[node].unanswered = 0;
  }
  eventfd_write(wake_up, 1);
}

static void take_registry(const char* contents) {
  struct registry news;
  memcpy(&news, contents, sizeof news);
  if (news.version > registry.version) adopt_registry(&news);
  send_to(kHub, kReceipt, &registry.version, sizeof registry.version);
}

static void take_receipt(struct link* link, const char* contents) {
  uint32_t version;
  memcpy(&version, contents, sizeof version);
  if (version > link->known_version) link->known_version = version;
  if (version == registry.version) link->due_ms = kNever;
}

static void receive(void) {
  static char datagram[1 << 16];
  struct sockaddr_in from = {0};
  const ssize_t size = recvfrom(datagrams, datagram, has_bug("short-echo") ? 4096 : sizeof datagram,
                                MSG_DONTWAIT, (struct sockaddr*)&from, &(socklen_t){sizeof from});
  if (size <= 0) return;
  if (datagram[0] == kProbe) {
    sendto(datagrams, datagram, size, 0, (const struct sockaddr*)&from, sizeof from);
    return;
  }
  const uint32_t node = ntohl(from.sin_addr.s_addr) - ntohl(overlay_address(1));
  if (node >= kNodeCount || from.sin_port != htons(kOverlayPort)) return;
  if (datagram[0] == kGreeting) {
    send_to((int)node, kAnswer, "", 0);
  } else if (datagram[0] == kAnswer) {
    links[node] = (struct link){.due_ms = now_ms() + kGreetingMs};
  } else if (datagram[0] == kRegistry && node == kHub && size == 1 + sizeof registry) {
    take_registry(datagram + 1);
  } else if (datagram[0] == kReceipt && size == 1 + sizeof(uint32_t)) {
    take_receipt(&links[node], datagram + 1);
  }
}

/* Returns how long there is nothing more to send, as poll takes it. */
static int send_what_is_due(void) {
  const int64_t now = now_ms();
  int64_t next = kNever;
  for (int node = 0; node < kNodeCount; ++node) {
    if (links[node].due_ms <= now) (own_node == kHub ? announce : greet)(node, now);
    if (links[node].due_ms < next) next = links[node].due_ms;
  }
  return next == kNever ? -1 : (int)(next - now);
}

static void* run_overlay(void* unused) {
  struct pollfd watched[] = {{datagrams, POLLIN, 0}, {wake_up, POLLIN, 0}};
  for (eventfd_t count;;) {
    pthread_mutex_lock(&service_lock);
    if (watched[0].revents != 0) receive();
    if (watched[1].revents != 0) eventfd_read(wake_up, &count);
    const int timeout_ms = send_what_is_due();
    pthread_mutex_unlock(&service_lock);
    poll(watched, 2, timeout_ms);
  }
  return unused;
}

void start_overlay(void) {
  for (int node = 0; node < kNodeCount; ++node) {
    const bool is_greeted = node < (int)own_node;
    links[node].due_ms = is_greeted || (own_node == kHub && node != kHub) ? 0 : kNever;
    if (node == (int)own_node) continue;
    wireguard_set_peer(registry.peers[node].key, overlay_address(node + 1), NULL);
    if (is_greeted) try_endpoint(node, 0);
  }
  wake_up = eventfd(0, 0);
  datagrams = socket(AF_INET, SOCK_DGRAM, 0);
  const struct sockaddr_in address = address_of(own_node);
  if (bind(datagrams, (const struct sockaddr*)&address, sizeof address) < 0) err(1, "wg0");
  pthread_t thread;
  pthread_create(&thread, NULL, run_overlay, NULL);
}
