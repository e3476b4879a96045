/* A lost wake-up: the signal can come between the check of the flag and the wait. */
#include "race.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_bool ready;

static void consume(void) {
  pthread_mutex_lock(&lock);
  while (!ready) pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
}

static void produce(void) {
  if (kFixed) pthread_mutex_lock(&lock);
  ready = true;
  pthread_cond_signal(&changed);
  if (kFixed) pthread_mutex_unlock(&lock);
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  ready = false;
  run_threads(consume, produce);
  return 0;
}
