/* Atomicity without a data race: the check and the act each hold the lock, but not together. The
 * input must also ask for more than half of the balance. */
#include "race.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int balance;
static int amount;

static void withdraw(void) {
  pthread_mutex_lock(&lock);
  const bool covered = balance >= amount;
  if (!kFixed) {
    pthread_mutex_unlock(&lock);
    pthread_mutex_lock(&lock);
  }
  if (covered) balance -= amount;
  pthread_mutex_unlock(&lock);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 1) return 0;
  balance = 100;
  amount = data[0];
  run_threads(withdraw, withdraw);
  assert(balance >= 0);
  return 0;
}
