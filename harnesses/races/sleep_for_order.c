/* Order: a sleep stands in for waiting until the worker has finished. */
#include "race.h"

static atomic_int result;

static void compute(void) { result = 42; }

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  result = 0;
  const pthread_t worker = start_thread(compute);
  if (kFixed) {
    pthread_join(worker, NULL);
  } else {
    usleep(2000);
  }
  assert(result == 42);
  if (!kFixed) pthread_join(worker, NULL);
  return 0;
}
