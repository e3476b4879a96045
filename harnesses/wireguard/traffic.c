/* Sends datagrams through the tunnel to an echo service, and forged ones to the tunnel's own port.
 * Whatever happens on the wire, an echo may be lost but never altered or repeated.
 *
 * An input is a list of steps, each a letter and a byte N:
 *   s  send 16 * N bytes through the tunnel
 *   w  wait N seconds, which runs the timers for keep-alives and new keys
 *   f  send the next N bytes of the input to the peer's WireGuard port */
#include <arpa/inet.h>
#include <reprise.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { kMaxDatagrams = 256, kUnitBytes = 16 };

static int tunnel;
static int wire;
static size_t sizes[kMaxDatagrams];
static int echoed[kMaxDatagrams];
static unsigned sent;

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
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (size_t at = 0; at + 2 <= size;) {
    const uint8_t step = data[at++];
    const uint8_t amount = data[at++];
    if (step == 's') send_through_tunnel(amount * kUnitBytes + 1);
    if (step == 'w') sleep(amount % 200);
    if (step == 'f' && amount <= size - at) {
      send(wire, data + at, amount, 0);
      at += amount;
    }
    /* The module's work queues run only while no other task can. */
    usleep(1000);
    check_echoes();
  }
  return 0;
}
