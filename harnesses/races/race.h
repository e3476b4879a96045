/* What the small concurrency bugs share. Each is a plain libFuzzer harness that resets its state at
 * every call, passes when each task runs until it blocks, and is correct with -DFIXED. */
#pragma once

#include <assert.h>
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef FIXED
static const bool kFixed = true;
#else
static const bool kFixed = false;
#endif

#define UNUSED __attribute__((unused))

typedef void task(void);

static inline void* run_task(void* function) {
  ((task*)function)();
  return NULL;
}

static inline pthread_t start_thread(task* function) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_task, (void*)function) != 0) errx(1, "pthread_create");
  return thread;
}

static inline void run_threads(task* first, task* second) {
  const pthread_t threads[] = {start_thread(first), start_thread(second)};
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}

static inline pid_t start_process(task* function) {
  const pid_t child = fork();
  if (child < 0) err(1, "fork");
  if (child > 0) return child;
  function();
  _exit(0);
}

static inline void await_process(pid_t child) {
  /* libFuzzer's alarm can interrupt the wait. */
  while (waitpid(child, NULL, 0) != child) continue;
}

static inline void run_processes(task* first, task* second) {
  const pid_t children[] = {start_process(first), start_process(second)};
  await_process(children[0]);
  await_process(children[1]);
}
