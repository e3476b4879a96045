/* A harness with its own main. The first byte of the input picks what it does with time or memory.
 */
#include <pthread.h>
#include <reprise.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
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

static void touch_pages(size_t count) {
  volatile char* pages =
      mmap(NULL, count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t i = 0; i < count; ++i) pages[i * 4096] = 1;
}

int main(void) {
  size_t size = 0;
  const uint8_t* input = reprise_snapshot(&size);
  const long start = seconds_now();
  const int choice = size > 0 ? input[0] : 0;
  if (choice == 's') sleep(600);
  if (choice == 'j') wait_for_dozing_thread(600);
  if (choice == 'p') poll_the_clock();
  if (choice == 'm') touch_pages(3000);
  if (choice == 'u') __asm__ volatile("1: jmp 1b");
  while (choice == 'l') ++counter;
  printf("%zu bytes, %ld s\n", size, seconds_now() - start);
  return 0;
}
