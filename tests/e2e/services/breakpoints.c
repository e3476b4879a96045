/* Not instrumented, so each block gets a breakpoint. The first byte of its input picks a way to
 * meet them again and again. It aborts if it notices one. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { kPageBytes = 4096, kLaps = 300, kChildren = 20 };

static volatile int laps;

static __attribute__((noinline)) void run_laps(void) {
  for (int i = 0; i < kLaps; ++i) ++laps;
}

static void skip_halt(int number, siginfo_t* info, void* context) {
  (void)number;
  (void)info;
  ++laps;
  ++((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
}

/* The instruction that breakpoints are made of, and here the first of a block. */
static __attribute__((noinline)) void halt(void) { __asm__ volatile("hlt"); }

static void halt_on_every_lap(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = skip_halt, .sa_flags = SA_SIGINFO}, NULL);
  for (int i = 0; i < kLaps; ++i) halt();
}

static __attribute__((noinline)) void run_laps_in_copy(void) {
  for (int i = kLaps; i > 0; --i) laps += 1 + (i < 0);
}

/* Every child inherits the copy that a write to the code makes, with its breakpoints. */
static void patch_own_code(void) {
  volatile char* page = (char*)((uintptr_t)run_laps_in_copy / kPageBytes * kPageBytes);
  if (mprotect((void*)page, kPageBytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) abort();
  *page = *page;
  for (int i = 0; i < kChildren && fork() != 0; ++i) wait(NULL);
  run_laps_in_copy();
}

int main(void) {
  const int choice = getchar();
  if (choice == 'l') run_laps();
  if (choice == 'h') halt_on_every_lap();
  if (choice == 'p') patch_own_code();
  if (laps != kLaps) abort();
  return 0;
}
