/* Use after free: a reader takes its reference only after it has left the table's lock. Needs
 * AddressSanitizer. */
#include "race.h"

struct session {
  atomic_int references;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct session* table;

static void release(struct session* session) {
  if (--session->references == 0) free(session);
}

static void look_up(void) {
  pthread_mutex_lock(&lock);
  struct session* session = table;
  if (kFixed && session != NULL) ++session->references;
  pthread_mutex_unlock(&lock);
  if (session == NULL) return;
  if (!kFixed) ++session->references;
  release(session);
}

static void expire(void) {
  pthread_mutex_lock(&lock);
  struct session* session = table;
  table = NULL;
  pthread_mutex_unlock(&lock);
  release(session);
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  table = calloc(1, sizeof *table);
  if (table == NULL) return 0;
  table->references = 1;
  run_threads(look_up, expire);
  return 0;
}
