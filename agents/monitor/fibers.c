/* The monitor's side of agents/abi/tasks.h: which fiber each thread runs, and each fiber's level.
 */
#include <asm/errno.h>

#include "agents/monitor/monitor.h"

#define LEVELS ((int32_t*)REPRISE_FIBER_LEVELS_ADDRESS)

enum { kArrivalNs = 200, kSliceStepsPerArrival = 4 };

static uint32_t fibers_made;
static int32_t lowest_level;
static int32_t fibers_raised;
static uint32_t fiber_to_yield;
static uint16_t fiber_of_thread[REPRISE_MAX_TIDS] __attribute__((section(".large")));
static uint16_t thread_of_fiber[REPRISE_MAX_FIBERS] __attribute__((section(".large")));

static int32_t* level_of(uint32_t id) { return &LEVELS[id % REPRISE_MAX_FIBERS]; }

bool has_fibers(void) { return fibers_made != 0; }

uint32_t id_of(const struct task* task) {
  const uint32_t fiber = has_fibers() ? fiber_of_thread[tid_of(task)] : 0;
  return fiber != 0 ? fiber : tid_of(task);
}

void set_fiber_level(uint32_t id, int32_t level) {
  int32_t* top = (int32_t*)REPRISE_TOP_LEVEL_ADDRESS;
  *level_of(id) = level;
  if (level > *top) *top = level;
}

uint32_t raise_fiber(uint32_t id) {
  set_fiber_level(id, REPRISE_MAX_PRIORITY_LEVEL + ++fibers_raised);
  const uint32_t thread = thread_of_fiber[id % REPRISE_MAX_FIBERS];
  return fiber_of_thread[thread] == id ? thread : 0;
}

bool lower_current_fiber(void) {
  const uint32_t id = id_of(current_task());
  if (id < REPRISE_FIRST_FIBER) return false;
  *level_of(id) = --lowest_level;
  fiber_to_yield = id;
  return true;
}

bool take_order_to_yield(void) {
  if (fiber_to_yield == 0 || fiber_to_yield != id_of(current_task())) return false;
  fiber_to_yield = 0;
  return true;
}

static uint32_t make_fiber(void) {
  const uint32_t id = REPRISE_FIRST_FIBER + fibers_made++ % REPRISE_MAX_FIBERS;
  /* The first time round, the plan may have raised it already. */
  if (fibers_made > REPRISE_MAX_FIBERS) *level_of(id) = 0;
  note_new_task(id);
  return id;
}

static void run_fiber(uint32_t id) {
  const struct task* thread = current_task();
  fiber_of_thread[tid_of(thread)] = id < REPRISE_FIRST_FIBER ? 0 : id;
  if (id >= REPRISE_FIRST_FIBER) thread_of_fiber[id % REPRISE_MAX_FIBERS] = tid_of(thread);
  fiber_to_yield = 0;
  settle_edges();
  note_running(thread);
}

static bool wake_fiber(uint32_t id) {
  note_wake_up(id);
  const uint32_t waker = id_of(current_task());
  return waker >= REPRISE_FIRST_FIBER && *level_of(id) > *level_of(waker);
}

static long arrive(uint64_t arrival, uint64_t address) {
  const unsigned kind = arrival >> 56;
  const uint64_t site = arrival & ((1ULL << 48) - 1);
  if (!reprise_uses_object(kind)) return -EINVAL;
  charge_slice(kSliceStepsPerArrival);
  spend_time(kArrivalNs);
  const uint32_t delay_us =
      act_on_arrival(reprise_arrive(kind, site, reprise_memory_name(address)));
  return take_order_to_yield() + (long)delay_us;
}

long task_call(uint64_t call, uint64_t a, uint64_t b) {
  if (!*role_of(current_task())) return -EINVAL;
  switch (call) {
    case REPRISE_CALL_FIBER_NEW:
      return make_fiber();
    case REPRISE_CALL_FIBER_RUNS:
      run_fiber((uint16_t)a);
      return 0;
    case REPRISE_CALL_FIBER_WAKES:
      return wake_fiber((uint16_t)a);
    case REPRISE_CALL_ARRIVE:
      return arrive(a, b);
    case REPRISE_CALL_CHOOSE:
      return choose(a & ((1ULL << 48) - 1), (uint32_t)b);
    case REPRISE_CALL_IS_LATE:
      return is_late();
    default:
      return -EINVAL;
  }
}
