/* One bug of each kind, named by the start of the input. */
#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <reprise.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUG __attribute__((noinline)) static void

static int* volatile nowhere = (int*)16;
static volatile int sink;
static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t right = PTHREAD_MUTEX_INITIALIZER;

BUG bad_store(int size) { *nowhere = size; }

BUG abort_in_child(int size) {
  if (fork() == 0) abort();
  wait(&size);
}

BUG use_after_free(int size) {
  char* volatile text = malloc(size);
  free(text);
  sink = (unsigned char)text[0];
}

BUG overflow_in_libc(int size) {
  char* volatile text = malloc(2);
  snprintf(text, 100, "%d is too long", size);
}

BUG signed_overflow(int size) { sink = INT_MAX + size; }

BUG two_invariants(int size) {
  REPRISE_CHECK(size % 2 == 0, "odd \xff size %d", size);
  REPRISE_CHECK(size % 2 == 1, "even size %d", size);
}

BUG failed_assertion(int size) { assert(size == 0); }

BUG recursion(int size) {
  if (size > 0) recursion(size + 1);
  sink = size;
}

BUG exhaust_memory(int size) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
  while (size > 0 && mmap(NULL, 16 << 20, PROT_WRITE, flags, -1, 0) != MAP_FAILED) {
  }
}

BUG panic_kernel(int size) { sink = write(open("/proc/sysrq-trigger", O_WRONLY), "c", size > 0); }

BUG step_up(void) { sink = 1; }
BUG step_down(void) { sink = 0; }

/* The size decides in which function the budget ends. */
BUG endless_loop(int size) {
  for (int i = 0; i < size; ++i) step_up();
  for (;;) {
    step_up();
    step_down();
  }
}

static void* heartbeat(void* unused) {
  while (usleep(100000) == 0) sink = 1;
  return unused;
}

static void* right_then_left(void* unused) {
  pthread_mutex_lock(&right);
  pthread_mutex_lock(&left);
  return unused;
}

BUG left_then_right(int size) {
  pthread_t thread;
  pthread_create(&thread, NULL, heartbeat, NULL);
  pthread_mutex_lock(&left);
  pthread_create(&thread, NULL, right_then_left, NULL);
  usleep(1000 + size);
  pthread_mutex_lock(&right);
  sink = 0;
}

static const struct {
  const char* name;
  void (*run)(int size);
} bugs[] = {
    {"segv", bad_store},          {"child", abort_in_child},  {"asan", use_after_free},
    {"libc", overflow_in_libc},   {"ubsan", signed_overflow}, {"invariant", two_invariants},
    {"assert", failed_assertion}, {"recursion", recursion},   {"oom", exhaust_memory},
    {"panic", panic_kernel},      {"hang", endless_loop},     {"deadlock", left_then_right}};

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (size_t i = 0; i < sizeof bugs / sizeof bugs[0]; ++i) {
    const size_t length = strlen(bugs[i].name);
    if (size >= length && memcmp(data, bugs[i].name, length) == 0) bugs[i].run((int)size);
  }
  return 0;
}
