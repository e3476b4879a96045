/* The way from a program to the monitor. */
#include "agents/runtime/runtime.h"

bool reprise_in_guest;

/* For the code that agents/compiler_pass puts in line. Outside a guest every guard stays 0, and
 * these zeros send each edge to its hook and keep the other hooks quiet. */
static const uint64_t reprise_nothing_shared[offsetof(struct reprise_shared, counters) / 8 + 1];
const void* reprise_shared_memory = reprise_nothing_shared;

bool reprise_connect(void) {
  if (!reprise_in_guest) reprise_in_guest = reprise_call(REPRISE_CALL_HELLO, 0, 0) > 0;
  if (reprise_in_guest) reprise_shared_memory = REPRISE_SHARED;
  return reprise_in_guest;
}

void reprise_access(unsigned kind, uint64_t site, const volatile void* address) {
  const uint32_t fired = reprise_arrive(kind, site, reprise_memory_name((uint64_t)address));
  if (fired) reprise_call(REPRISE_CALL_STEP, fired, site);
}
