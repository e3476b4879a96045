/* A harness with its own main. The first byte of the input picks what it does.
 */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <reprise.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long counter;

static long seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec;
}

static void* doze(void* seconds) {
  for (long i = 0; i < (long)seconds; ++i) sleep(1);
  return NULL;
}

static void wait_for_dozing_thread(long seconds) {
  pthread_t thread;
  pthread_create(&thread, NULL, doze, (void*)seconds);
  pthread_join(thread, NULL);
}

static void poll_the_clock(void) {
  const clock_t start = clock();
  while (clock() - start < CLOCKS_PER_SEC / 100) {
  }
}

static void* tick(void* unused) {
  while (usleep(50000) == 0) continue;
  return unused;
}

static void sleep_beside_ticking_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, tick, NULL);
  sleep(600);
}

static void note_signal(int number) { counter = number; }

static void compute_until_virtual_alarm(void) {
  signal(SIGVTALRM, note_signal);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 10000}, NULL);
  while (counter == 0) continue;
}

static void stop_a_child_with_sigquit(void) {
  const pid_t child = fork();
  if (child == 0) pause();
  kill(child, SIGQUIT);
  waitpid(child, NULL, 0);
}

/* Forbids every system call, and then computes for long enough to meet a tick. */
static void enter_sandbox(void) {
  struct sock_filter rules[] = {BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  REPRISE_CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0, "no seccomp");
  while (counter < 1000000) ++counter;
  reprise_done();
}

static void count_for_ever(void) {
  for (;;) ++counter;
}

static void touch_pages(size_t count) {
  volatile char* pages =
      mmap(NULL, count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t i = 0; i < count; ++i) pages[i * 4096] = 1;
  uint64_t entry = 0;
  const int map = open("/proc/self/pagemap", O_RDONLY);
  REPRISE_CHECK(pread(map, &entry, 8, (off_t)pages / 4096 * 8) == 8, "no page map");
  if ((uint32_t)entry >= 1 << 20) puts("above 4 GiB");
}

int main(void) {
  size_t size = 0;
  const uint8_t* input = reprise_snapshot(&size);
  const long start = seconds_now();
  const int choice = size > 0 ? input[0] : 0;
  if (choice == 's') sleep(600);
  if (choice == 'j') wait_for_dozing_thread(600);
  if (choice == 'p') poll_the_clock();
  if (choice == 't') sleep_beside_ticking_thread();
  if (choice == 'v') compute_until_virtual_alarm();
  if (choice == 'q') stop_a_child_with_sigquit();
  if (choice == 'b') enter_sandbox();
  if (choice == 'm') touch_pages(3000);
  if (choice == 'u') __asm__ volatile("1: jmp 1b");
  if (choice == 'l') count_for_ever();
  printf("%zu bytes, %ld s\n", size, seconds_now() - start);
  return 0;
}
