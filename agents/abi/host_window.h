/* The memory that the emulated host shares with the process outside it.
 *
 * Each direction is a ring of bytes with one writer and one reader. A side that must wait sleeps on
 * the doorbell, a serial line whose bytes mean only "look again". Whether to ring never depends on
 * what the other side is doing, because QEMU drops memory barriers when it runs a single vCPU.
 *
 * Both sides always come from the same build, so nothing here is a stored format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A physical address above all RAM. */
#define REPRISE_WINDOW_ADDRESS (256ULL << 30)
#define REPRISE_WINDOW_BYTES (16ULL << 20)
/* Two copy-on-write views of a snapshot's RAM, whose pages all hosts share until they write them.
 */
#define REPRISE_GUEST_RAM_BYTES (8ULL << 30)
#define REPRISE_LIVE_RAM_ADDRESS (REPRISE_WINDOW_ADDRESS + REPRISE_GUEST_RAM_BYTES)
#define REPRISE_SAVED_RAM_ADDRESS (REPRISE_LIVE_RAM_ADDRESS + REPRISE_GUEST_RAM_BYTES)
#define REPRISE_DOORBELL_NAME "ttyS1"
/* An environment variable that is set inside. */
#define REPRISE_HOST_MARKER "REPRISE_IN_EMULATED_HOST"

#define REPRISE_RING_BYTES (4ULL << 20)
/* Large messages move in chunks, so that one side copies in while the other copies out. */
#define REPRISE_RING_CHUNK_BYTES (1ULL << 20)
#define REPRISE_OUTPUT_BYTES (4ULL << 20)

/* A message is its size in 8 bytes, then its body. */
struct reprise_ring {
  uint64_t written; /* Totals, which only grow. */
  uint64_t taken;
  uint8_t bytes[REPRISE_RING_BYTES];
};

enum reprise_host_phase {
  REPRISE_HOST_STARTING = 0,
  REPRISE_HOST_LISTENING = 1,
  /* Init leaves this window alone. It goes on in a resumed machine, whose window is new. */
  REPRISE_HOST_PARKED = 2,
  REPRISE_HOST_RUNNING = 3,
  REPRISE_HOST_EXITED = 4,
};

struct reprise_window {
  uint32_t phase;
  uint32_t exit_code;
  uint64_t output_written;
  struct reprise_ring inward;
  struct reprise_ring outward;
  uint8_t output[REPRISE_OUTPUT_BYTES]; /* What the command prints. New text overwrites old. */
};

/* Until the command starts, init reads `inward`: a request, then the messages named here. */
enum reprise_host_action {
  REPRISE_HOST_CREATE = 0, /* A path; the contents. */
  REPRISE_HOST_PARK = 1,
  REPRISE_HOST_RUN = 2, /* Arguments; environment. Each string ends with a NUL. */
};

struct reprise_host_request {
  uint32_t action;
  uint32_t mode; /* CREATE. */
  uint32_t device_major;
  uint32_t device_minor;
  uint64_t wall_clock_ns; /* RUN. */
};

/* How much of `wanted` can be copied in one piece at the total `position`. */
static inline uint64_t reprise_ring_piece(uint64_t position, uint64_t available, uint64_t wanted) {
  const uint64_t rest_of_chunk = REPRISE_RING_CHUNK_BYTES - position % REPRISE_RING_CHUNK_BYTES;
  const uint64_t possible = available < rest_of_chunk ? available : rest_of_chunk;
  return wanted < possible ? wanted : possible;
}

static inline uint64_t reprise_ring_readable(const struct reprise_ring* ring, uint64_t wanted) {
  const uint64_t written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE);
  return reprise_ring_piece(ring->taken, written - ring->taken, wanted);
}

static inline uint64_t reprise_ring_writable(const struct reprise_ring* ring, uint64_t wanted) {
  const uint64_t taken = __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE);
  return reprise_ring_piece(ring->written, REPRISE_RING_BYTES - (ring->written - taken), wanted);
}

/* Adds a piece to `written` or `taken`. Returns true at the end of a chunk, where the caller rings
 * the doorbell. A writer also rings at the end of a message. */
static inline bool reprise_ring_advance(uint64_t* total, uint64_t piece) {
  const uint64_t sum = *total + piece;
  __atomic_store_n(total, sum, __ATOMIC_RELEASE);
  return sum % REPRISE_RING_CHUNK_BYTES == 0;
}
