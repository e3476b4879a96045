/* The least scheduler that keeps the rules of agents/abi/tasks.h, and two bugs to find through it.
 *
 * With "order", the last fiber fails if it runs between the first one's two steps. With "streak",
 * the program fails if twenty choices in a row take the last of four options. */
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "agents/abi/tasks.h"

enum { kFibers = 20, kStackBytes = 1 << 16, kStreak = 20 };

struct fiber {
  long id;
  bool has_ended;
  ucontext_t context;
  char stack[kStackBytes];
};

static struct fiber fibers[kFibers];
static struct fiber* running;
static ucontext_t scheduler;
static int steps;

static long call_monitor(long call, uint64_t a, uint64_t b) {
  return syscall(REPRISE_SYSCALL, call, a, b);
}

static __attribute__((noinline)) void arrive(unsigned kind) {
  const uint64_t arrival = REPRISE_ARRIVAL(kind, (uint64_t)__builtin_return_address(0));
  if (call_monitor(REPRISE_CALL_ARRIVE, arrival, (uint64_t)&steps) > 0) {
    swapcontext(&running->context, &scheduler);
  }
}

static void work(void) {
  arrive(REPRISE_EVENT_WRITE);
  ++steps;
  arrive(REPRISE_EVENT_WRITE);
  ++steps;
  running->has_ended = true;
}

static void check(void) {
  arrive(REPRISE_EVENT_READ);
  if (steps == 1) exit(5);
  running->has_ended = true;
}

static int32_t level_of(const struct fiber* fiber) {
  return ((const int32_t*)REPRISE_FIBER_LEVELS_ADDRESS)[fiber->id - REPRISE_FIRST_FIBER];
}

static struct fiber* next_fiber(void) {
  struct fiber* best = NULL;
  for (struct fiber* fiber = fibers; fiber < fibers + kFibers; ++fiber) {
    if (!fiber->has_ended && (!best || level_of(fiber) > level_of(best))) best = fiber;
  }
  return best;
}

static void run_fibers(void) {
  for (int i = 0; i < kFibers; ++i) {
    fibers[i].id = call_monitor(REPRISE_CALL_FIBER_NEW, 0, 0);
    getcontext(&fibers[i].context);
    fibers[i].context.uc_stack = (stack_t){.ss_sp = fibers[i].stack, .ss_size = kStackBytes};
    fibers[i].context.uc_link = &scheduler;
    makecontext(&fibers[i].context, i < kFibers - 1 ? work : check, 0);
  }
  while ((running = next_fiber())) {
    call_monitor(REPRISE_CALL_FIBER_RUNS, running->id, 0);
    swapcontext(&scheduler, &running->context);
    call_monitor(REPRISE_CALL_FIBER_RUNS, 0, 0);
  }
}

static bool makes_streak(void) {
  call_monitor(REPRISE_CALL_FIBER_RUNS, call_monitor(REPRISE_CALL_FIBER_NEW, 0, 0), 0);
  int length = 0;
  while (length < kStreak && call_monitor(REPRISE_CALL_CHOOSE, (uint64_t)makes_streak + 1, 4) == 3)
    ++length;
  return length == kStreak;
}

int main(int count, char** words) {
  if (strcmp(words[count - 1], "streak") == 0) return makes_streak() ? 6 : 0;
  run_fibers();
  return 0;
}
