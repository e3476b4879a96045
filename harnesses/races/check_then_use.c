/* Atomicity: a pointer is cleared between its check and its use. */
#include "race.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int* volatile log_lines;

static void write_log(void) {
  if (kFixed) pthread_mutex_lock(&lock);
  if (log_lines != NULL) *log_lines = 1;
  if (kFixed) pthread_mutex_unlock(&lock);
}

static void close_log(void) {
  pthread_mutex_lock(&lock);
  log_lines = NULL;
  pthread_mutex_unlock(&lock);
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  static int lines;
  log_lines = &lines;
  run_threads(write_log, close_log);
  return 0;
}
