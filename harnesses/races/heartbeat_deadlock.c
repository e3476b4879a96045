/* Deadlock in a process that never falls silent: a heartbeat thread ticks throughout. */
#include "race.h"

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t disk_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint beats;

static void beat(void) {
  for (;; ++beats) usleep(10000);
}

static void flush(void) {
  pthread_mutex_lock(&disk_lock);
  pthread_mutex_lock(&cache_lock);
  pthread_mutex_unlock(&cache_lock);
  pthread_mutex_unlock(&disk_lock);
}

static void evict(void) {
  pthread_mutex_lock(&cache_lock);
  if (kFixed) pthread_mutex_unlock(&cache_lock);
  pthread_mutex_lock(&disk_lock);
  pthread_mutex_unlock(&disk_lock);
  if (!kFixed) pthread_mutex_unlock(&cache_lock);
}

int LLVMFuzzerInitialize(UNUSED int* argc, UNUSED char*** argv) {
  pthread_detach(start_thread(beat));
  return 0;
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  run_threads(flush, evict);
  return 0;
}
