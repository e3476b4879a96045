/* A consumer spins on a flag that the producer raises too early. The spin never blocks, so the
 * scheduler must be fair for even the correct order to finish. */
#include "race.h"

static atomic_bool published;
static atomic_int message;

static void consume(void) {
  while (!published) continue;
  assert(message == 7);
}

static void produce(void) {
  if (!kFixed) published = true;
  message = 7;
  published = true;
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  published = false;
  message = 0;
  run_threads(consume, produce);
  return 0;
}
