/* Init's end of the shared window. */
#pragma once

#include "agents/abi/host_window.h"

struct inbox {
  struct reprise_window* window;
  int doorbell;
};

struct inbox open_inbox(void);

void ring_doorbell(const struct inbox* inbox);
void await_doorbell(const struct inbox* inbox);

/* The next message, with a NUL after it. The caller frees it. `size` may be NULL. */
void* receive_message(const struct inbox* inbox, uint64_t* size);

/* Writes the next message to `fd`, which has the name `path`. */
void receive_file(const struct inbox* inbox, int fd, const char* path);
