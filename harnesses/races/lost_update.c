/* Atomicity: two threads increment a counter. The load and the store are in one basic block. */
#include "race.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int requests;

static void count_request(void) {
  if (kFixed) pthread_mutex_lock(&lock);
  ++requests;
  if (kFixed) pthread_mutex_unlock(&lock);
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  requests = 0;
  run_threads(count_request, count_request);
  assert(requests == 2);
  return 0;
}
