/* A check-then-use race between two threads. An input that starts with 'f' runs it in a child. */
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

struct session {
  int requests;
};

static struct session only_session;
static struct session* volatile current = &only_session;

static void* close_session(void* unused) {
  current = NULL; /* CLOSE */
  return unused;
}

__attribute__((noinline)) static void count_request(void) {
  if (current == NULL) return;
  current->requests += 1; /* USE */
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  if (data[0] == 'f' && fork() != 0) {
    wait(NULL);
    return 0;
  }
  pthread_t closer;
  pthread_create(&closer, NULL, close_session, NULL);
  count_request();
  pthread_join(closer, NULL);
  if (data[0] == 'f') _exit(0);
  return 0;
}
