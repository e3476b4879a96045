/* Operations on locks, as sites of their own. An uncontended lock makes no system call, so without
 * these nothing could come between an unlock and the next lock.
 *
 * This is built twice: for the linker to send an instrumented program's calls here, and with
 * REPRISE_PRELOAD as a library that the loader puts in front of any other program's C library. */
#include <errno.h>

#include "agents/runtime/runtime.h"

#ifdef REPRISE_PRELOAD
#include <dlfcn.h>

#undef WRAP
/* NOLINTBEGIN(bugprone-macro-parentheses): these are declarations, not expressions. */
#define WRAP(result, name, parameters)    \
  static result(*next_##name) parameters; \
  __attribute__((visibility("default"))) result name parameters
/* NOLINTEND(bugprone-macro-parentheses) */
#define REAL(name) (next_##name ? next_##name : (next_##name = dlsym(RTLD_NEXT, #name)))

static __attribute__((constructor)) void reprise_start_preload(void) { reprise_connect(); }
#else
#define REAL(name) __real_##name
#endif

static inline void reprise_sync(unsigned kind, uint64_t site, const void* object) {
  if (reprise_watching()) reprise_access(kind, site, object);
}

#define WRAP_SYNC(kind, name)                                   \
  WRAP(int, name, (void* object)) {                             \
    reprise_sync(REPRISE_EVENT_##kind, REPRISE_CALLER, object); \
    return REAL(name)(object);                                  \
  }

WRAP_SYNC(LOCK, pthread_mutex_lock)
WRAP_SYNC(SYNC, pthread_mutex_trylock)
WRAP_SYNC(UNLOCK, pthread_mutex_unlock)
WRAP_SYNC(READ_LOCK, pthread_rwlock_rdlock)
WRAP_SYNC(LOCK, pthread_rwlock_wrlock)
WRAP_SYNC(UNLOCK, pthread_rwlock_unlock)
WRAP_SYNC(SYNC, pthread_cond_signal)
WRAP_SYNC(SYNC, pthread_cond_broadcast)
WRAP_SYNC(SYNC, pthread_spin_trylock)
WRAP_SYNC(UNLOCK, pthread_spin_unlock)
WRAP_SYNC(SYNC, sem_post)
WRAP_SYNC(SYNC, sem_wait)

int sched_yield(void);

/* glibc's own loop is not instrumented: it would spin while time stands still. */
WRAP(int, pthread_spin_lock, (void* lock)) {
  if (!reprise_in_guest) return REAL(pthread_spin_lock)(lock);
  reprise_sync(REPRISE_EVENT_LOCK, REPRISE_CALLER, lock);
  while (REAL(pthread_spin_trylock)(lock) != 0) sched_yield();
  return 0;
}

/* A wait is three sites, which lie within the instruction that calls it. */
static void reprise_begin_wait(uint64_t site, void* condition, void* mutex) {
  reprise_sync(REPRISE_EVENT_SYNC, site, condition);
  reprise_sync(REPRISE_EVENT_UNLOCK, site - 1, mutex);
}

/* Any task may take the mutex between a signal and the waiter's return. Taking it anew gives the
 * schedule a place for that. */
static int reprise_end_wait(uint64_t site, void* mutex, int result) {
  if (!reprise_in_guest || (result != 0 && result != ETIMEDOUT)) return result;
  REAL(pthread_mutex_unlock)(mutex);
  reprise_sync(REPRISE_EVENT_LOCK, site - 2, mutex);
  const int error = REAL(pthread_mutex_lock)(mutex);
  return error != 0 ? error : result;
}

WRAP(int, pthread_cond_wait, (void* condition, void* mutex)) {
  reprise_begin_wait(REPRISE_CALLER, condition, mutex);
  return reprise_end_wait(REPRISE_CALLER, mutex, REAL(pthread_cond_wait)(condition, mutex));
}

WRAP(int, pthread_cond_timedwait, (void* condition, void* mutex, const void* time)) {
  reprise_begin_wait(REPRISE_CALLER, condition, mutex);
  const int result = REAL(pthread_cond_timedwait)(condition, mutex, time);
  return reprise_end_wait(REPRISE_CALLER, mutex, result);
}

WRAP(int, pthread_cond_clockwait, (void* condition, void* mutex, int clock, const void* time)) {
  reprise_begin_wait(REPRISE_CALLER, condition, mutex);
  const int result = REAL(pthread_cond_clockwait)(condition, mutex, clock, time);
  return reprise_end_wait(REPRISE_CALLER, mutex, result);
}

#ifndef REPRISE_PRELOAD
/* The linker cannot reach the calls inside libstdc++. These stand in for std::condition_variable's
 * wait, notify_one and notify_all, and do not call them, so that a C program needs no libstdc++. */
WRAP(void, _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE, (void* self, void** lock)) {
  reprise_begin_wait(REPRISE_CALLER, self, *lock);
  reprise_end_wait(REPRISE_CALLER, *lock, REAL(pthread_cond_wait)(self, *lock));
}

WRAP(void, _ZNSt18condition_variable10notify_oneEv, (void* self)) {
  reprise_sync(REPRISE_EVENT_SYNC, REPRISE_CALLER, self);
  REAL(pthread_cond_signal)(self);
}

WRAP(void, _ZNSt18condition_variable10notify_allEv, (void* self)) {
  reprise_sync(REPRISE_EVENT_SYNC, REPRISE_CALLER, self);
  REAL(pthread_cond_broadcast)(self);
}
#endif
