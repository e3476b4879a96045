/* Order: a worker is started before the setting that it reads is in place. */
#include "race.h"

static const char* _Atomic name;

static void greet(void) { assert(name != NULL); }

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  static const char default_name[] = "worker";
  name = kFixed ? default_name : NULL;
  const pthread_t worker = start_thread(greet);
  name = default_name;
  pthread_join(worker, NULL);
  return 0;
}
