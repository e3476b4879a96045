/* A program whose input is its random choices. Only one that calls these links this. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "agents/abi/properties.h"
#include "agents/runtime/include/reprise.h"
#include "agents/runtime/runtime.h"

__attribute__((used, retain, section(".reprise.workload"))) const uint8_t reprise_workload_marker =
    1;

void reprise_setup_complete(void) {
  if (!reprise_connect() || REPRISE_HEADER->running || !getenv(REPRISE_WORKLOAD_VARIABLE)) return;
  fflush(stdout);
  reprise_call(REPRISE_CALL_SNAPSHOT, REPRISE_ENTRY_WORKLOAD, 0);
}

uint64_t reprise_random(void) {
  uint64_t value = 0;
  reprise_setup_complete();
  if (reprise_in_guest) {
    reprise_syscall(REPRISE_SYSCALL, REPRISE_CALL_DRAW, (uint64_t)&value, 0);
  } else if (getrandom(&value, sizeof value, 0) < 0) {
    abort();
  }
  return value;
}
