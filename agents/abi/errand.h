/* An errand is a user's command, run in the guest in the middle of a run. The run is the same up to
 * that moment, and is given up afterwards.
 *
 * When reprise_control.errand_ns comes, the monitor sends init SIGUSR2. Init fetches the order from
 * the host in pieces: the command, a zero byte, and a static BusyBox to run it with. */
#pragma once

#include "agents/abi/shared.h"

/* A reprise_call. a: reprise_errand_step. The monitor stops with REPRISE_STOP_ERRAND and that code.
 */
#define REPRISE_CALL_ERRAND 35

enum reprise_errand_step {
  REPRISE_ERRAND_FETCH = 0, /* The host leaves the next piece; an empty one is the last. */
  REPRISE_ERRAND_PRINT = 1, /* The piece is the command's output. */
  REPRISE_ERRAND_END = 2,   /* The piece's `size` is its exit code. */
};

#define REPRISE_ERRAND_OFFSET 0x350000
#define REPRISE_ERRAND_PIECE_BYTES (128U << 10)

struct reprise_errand_piece {
  uint32_t size;
  char bytes[REPRISE_ERRAND_PIECE_BYTES];
};
