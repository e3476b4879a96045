/* Sends datagrams through the tunnel to an echo service, and forged ones to the tunnel's own port.
 * Whatever happens on the wire, an echo may be lost but never altered or repeated.
 *
 * An input is a list of steps, each a letter and a byte N:
 *   s  send 16 * N bytes through the tunnel
 *   w  wait N seconds, which runs the timers for keep-alives and new keys
 *   f  send the next N bytes of the input to the peer's WireGuard port
 *   d  set the next N bytes as the device's netlink attributes
 *   p  the same for the peer; P and Q for two further peers
 *   g  read the settings back
 *   l  take the link up if N is odd, and else down */
#include <arpa/inet.h>
#include <reprise.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "settings.h"

enum { kMaxDatagrams = 256, kUnitBytes = 16, kMostSeconds = 600 };

static int tunnel;
static int wire;
static size_t sizes[kMaxDatagrams];
static int echoed[kMaxDatagrams];
static unsigned sent;
static unsigned seconds;

static int connect_to(const char* host, int port) {
  const struct sockaddr_in address = {AF_INET, htons(port), {inet_addr(host)}};
  const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
  REPRISE_CHECK(connect(fd, (const struct sockaddr*)&address, sizeof address) == 0, "no route");
  return fd;
}

/* Every byte of a datagram is its number. */
static void send_through_tunnel(size_t size) {
  uint8_t data[UINT8_MAX * kUnitBytes + 1];
  if (sent == kMaxDatagrams) return;
  memset(data, (int)sent, size);
  sizes[sent++] = size;
  send(tunnel, data, size, 0);
}

static void check_echoes(void) {
  uint8_t data[2 * UINT8_MAX * kUnitBytes];
  for (ssize_t size; (size = recv(tunnel, data, sizeof data, 0)) > 0;) {
    const unsigned number = data[0];
    REPRISE_CHECK((size_t)size == sizes[number] && memcmp(data, data + 1, size - 1) == 0,
                  "the tunnel delivered a datagram that nobody sent");
    REPRISE_CHECK(!echoed[number]++, "the tunnel delivered datagram %u twice", number);
    dprintf(STDOUT_FILENO, "echo of %u\n", number);
  }
}

int LLVMFuzzerInitialize(void) {
  tunnel = connect_to("192.168.7.2", 7);
  wire = connect_to("10.0.0.2", 51820);
  open_settings();
  return 0;
}

static void take_step(uint8_t step, uint8_t amount, const uint8_t* bytes) {
  if (step == 's') send_through_tunnel(amount * kUnitBytes + 1);
  if (step == 'w') seconds += amount;
  if (step == 'w' && seconds <= kMostSeconds) sleep(amount);
  if (step == 'f') send(wire, bytes, amount, 0);
  if (step == 'd') set_device(bytes, amount);
  if (step == 'p') set_peer(0, bytes, amount);
  if (step == 'P' || step == 'Q') set_peer(step, bytes, amount);
  if (step == 'g') list_settings();
  if (step == 'l') set_link(amount % 2);
  /* The module's work queues run only while no other task can. */
  usleep(1000);
  check_echoes();
}

static int is_one_of(uint8_t step, const char* letters) {
  return step != 0 && strchr(letters, step) != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (size_t at = 0; at + 2 <= size;) {
    const uint8_t step = data[at++];
    uint8_t amount = data[at++];
    if (is_one_of(step, "swgl")) take_step(step, amount, NULL);
    if (!is_one_of(step, "fdpPQ")) continue;
    if (amount > size - at) amount = size - at;
    take_step(step, amount, data + at);
    at += amount;
  }
  return 0;
}
