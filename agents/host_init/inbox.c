#include "agents/host_init/inbox.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "agents/host_init/system.h"

static int open_doorbell(void) {
  const char* path = "/dev/" REPRISE_DOORBELL_NAME;
  const int fd = must(open(path, O_RDWR | O_NOCTTY | O_CLOEXEC), path);
  struct termios settings;
  must(tcgetattr(fd, &settings), path);
  cfmakeraw(&settings);
  must(tcsetattr(fd, TCSANOW, &settings), path);
  /* Otherwise the UART holds a lone byte back while it waits for seven more. */
  write_setting("/sys/class/tty/" REPRISE_DOORBELL_NAME "/rx_trig_bytes", "1");
  return fd;
}

struct inbox open_inbox(void) {
  const int memory = must(open("/dev/mem", O_RDWR), "/dev/mem");
  void* window = mmap(NULL, REPRISE_WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory,
                      REPRISE_WINDOW_ADDRESS);
  must(window == MAP_FAILED ? -1 : 0, "map the window");
  close(memory);
  return (struct inbox){.window = window, .doorbell = open_doorbell()};
}

void ring_doorbell(const struct inbox* inbox) { must(write(inbox->doorbell, "!", 1), "doorbell"); }

void await_doorbell(const struct inbox* inbox) {
  char rings[256];
  must(read(inbox->doorbell, rings, sizeof rings), "doorbell");
}

/* Waits for data and returns how much, up to `wanted`, lies at `*piece`. */
static uint64_t await_piece(const struct inbox* inbox, uint64_t wanted, const uint8_t** piece) {
  const struct reprise_ring* ring = &inbox->window->inward;
  while (reprise_ring_readable(ring, wanted) == 0) await_doorbell(inbox);
  *piece = ring->bytes + ring->taken % REPRISE_RING_BYTES;
  return reprise_ring_readable(ring, wanted);
}

static void release_piece(const struct inbox* inbox, uint64_t size) {
  if (reprise_ring_advance(&inbox->window->inward.taken, size)) ring_doorbell(inbox);
}

static void receive_bytes(const struct inbox* inbox, void* buffer, uint64_t size) {
  for (uint64_t done = 0; done < size;) {
    const uint8_t* piece;
    const uint64_t count = await_piece(inbox, size - done, &piece);
    memcpy((uint8_t*)buffer + done, piece, count);
    release_piece(inbox, count);
    done += count;
  }
}

void* receive_message(const struct inbox* inbox, uint64_t* size) {
  uint64_t count;
  receive_bytes(inbox, &count, sizeof count);
  void* message = calloc(count + 1, 1);
  must(message == NULL ? -1 : 0, "allocate a message");
  receive_bytes(inbox, message, count);
  if (size != NULL) *size = count;
  return message;
}

void receive_file(const struct inbox* inbox, int fd, const char* path) {
  uint64_t left;
  receive_bytes(inbox, &left, sizeof left);
  while (left > 0) {
    const uint8_t* piece;
    const uint64_t available = await_piece(inbox, left, &piece);
    const uint64_t count = must(write(fd, piece, available), path);
    release_piece(inbox, count);
    left -= count;
  }
}
