/* A waiter trusts its wake-up, but a third thread can take the job before the waiter runs. */
#include "race.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t added = PTHREAD_COND_INITIALIZER;
static int jobs;

static void add_job(void) {
  pthread_mutex_lock(&lock);
  ++jobs;
  pthread_cond_signal(&added);
  pthread_mutex_unlock(&lock);
}

static void await_job(void) {
  pthread_mutex_lock(&lock);
  while (jobs == 0) {
    pthread_cond_wait(&added, &lock);
    if (!kFixed) break;
  }
  assert(jobs > 0);
  --jobs;
  pthread_mutex_unlock(&lock);
}

/* Each job that it takes leads to another, so the waiter never starves. */
static void poll_for_job(void) {
  pthread_mutex_lock(&lock);
  const bool found = jobs > 0;
  if (found) --jobs;
  pthread_mutex_unlock(&lock);
  if (found) add_job();
}

int LLVMFuzzerTestOneInput(UNUSED const uint8_t* data, UNUSED size_t size) {
  jobs = 0;
  const pthread_t waiter = start_thread(await_job);
  const pthread_t producer = start_thread(add_job);
  pthread_join(producer, NULL);
  poll_for_job();
  pthread_join(waiter, NULL);
  return 0;
}
