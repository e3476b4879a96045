/* Deadlock: two transfers take the same two locks in opposite orders. */
#include "race.h"

struct account {
  pthread_mutex_t lock;
  int balance;
};

static struct account accounts[] = {{PTHREAD_MUTEX_INITIALIZER, 0}, {PTHREAD_MUTEX_INITIALIZER, 0}};

static void transfer(struct account* from, struct account* to) {
  const bool swapped = kFixed && to < from;
  pthread_mutex_lock(swapped ? &to->lock : &from->lock);
  pthread_mutex_lock(swapped ? &from->lock : &to->lock);
  --from->balance;
  ++to->balance;
  pthread_mutex_unlock(&to->lock);
  pthread_mutex_unlock(&from->lock);
}

static void save(void) { transfer(&accounts[0], &accounts[1]); }

static void spend(void) { transfer(&accounts[1], &accounts[0]); }

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  run_threads(save, spend);
  return 0;
}
