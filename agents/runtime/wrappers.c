/* Library calls that are sites of their own. An uncontended lock makes no system call, so without
 * these nothing could come between an unlock and the next lock. */
#include <errno.h>

#include "agents/runtime/runtime.h"

#define WRAP_SYNC(result, name)                                                         \
  WRAP(result, name, (void* object)) {                                                  \
    if (reprise_watching()) reprise_access(REPRISE_EVENT_SYNC, REPRISE_CALLER, object); \
    return __real_##name(object);                                                       \
  }

WRAP_SYNC(int, pthread_mutex_lock)
WRAP_SYNC(int, pthread_mutex_trylock)
WRAP_SYNC(int, pthread_mutex_unlock)
WRAP_SYNC(int, pthread_rwlock_rdlock)
WRAP_SYNC(int, pthread_rwlock_wrlock)
WRAP_SYNC(int, pthread_rwlock_unlock)
WRAP_SYNC(int, pthread_cond_signal)
WRAP_SYNC(int, pthread_cond_broadcast)
WRAP_SYNC(int, pthread_spin_unlock)
WRAP_SYNC(int, sem_post)
WRAP_SYNC(int, sem_wait)

WRAP(int, pthread_cond_wait, (void* condition, void* mutex)) {
  if (reprise_watching()) reprise_access(REPRISE_EVENT_SYNC, REPRISE_CALLER, condition);
  return __real_pthread_cond_wait(condition, mutex);
}

int pthread_spin_trylock(void* lock);
int sched_yield(void);

/* glibc's own loop is not instrumented: it would spin while time stands still. */
WRAP(int, pthread_spin_lock, (void* lock)) {
  if (!reprise_in_guest) return __real_pthread_spin_lock(lock);
  if (reprise_watching()) reprise_access(REPRISE_EVENT_SYNC, REPRISE_CALLER, lock);
  while (pthread_spin_trylock(lock) != 0) sched_yield();
  return 0;
}

WRAP(void, free, (void* block)) {
  if (block && reprise_watching()) reprise_access(REPRISE_EVENT_WRITE, REPRISE_CALLER, block);
  __real_free(block);
}

/* The allocator is not instrumented, and a loop around it must still run into the time budget. */
enum { kEdgesPerAllocation = 20 };

static bool reprise_allocation_fails(void) {
  if (reprise_in_guest) REPRISE_HEADER->fuel -= kEdgesPerAllocation;
  if (!reprise_watching() || !(REPRISE_HEADER->role & REPRISE_ROLE_FAULTS)) return false;
  const uint64_t site = REPRISE_SITE_CHANCE | REPRISE_CHANCE_ALLOCATION;
  const uint32_t fired = reprise_arrive(REPRISE_EVENT_CHANCE, site, 0);
  if (!fired) return false;
  reprise_call(REPRISE_CALL_STEP, fired, site);
  errno = ENOMEM;
  return true;
}

WRAP(void*, malloc, (size_t size)) {
  return reprise_allocation_fails() ? NULL : __real_malloc(size);
}

WRAP(void*, calloc, (size_t count, size_t size)) {
  return reprise_allocation_fails() ? NULL : __real_calloc(count, size);
}

WRAP(void*, realloc, (void* block, size_t size)) {
  return size != 0 && reprise_allocation_fails() ? NULL : __real_realloc(block, size);
}
