/* Directed switches, and tasks that are no threads.
 *
 * A *fiber* is a task that a scheduler in user space runs: a goroutine, a tokio task. Its scheduler
 * tells the monitor what it does, and keeps one rule: of the fibers that are ready, run the one of
 * the highest level, and among equals the one that has been ready longest. The monitor keeps the
 * log, counts hits and moves the levels, so fibers and threads obey one plan.
 *
 * Executables hold these numbers: add, but never renumber. */
#pragma once

#include "agents/abi/shared.h"

/* Threads are known by their ids, which lie below this. */
#define REPRISE_FIRST_FIBER 32768
#define REPRISE_MAX_FIBERS 32768

/* More of reprise_call. None of them blocks, and an older monitor answers -EINVAL. */
enum reprise_task_call {
  /* The current task makes a fiber, of level 0 unless the plan says otherwise. Returns its id. */
  REPRISE_CALL_FIBER_NEW = 30,
  /* From now on this thread runs the fiber a, or with 0 is itself again. */
  REPRISE_CALL_FIBER_RUNS = 31,
  /* The current task makes the fiber a ready. Not for timers, nor for the release of a lock.
   * Returns 1 if that outranks the current fiber, which should then yield at once. */
  REPRISE_CALL_FIBER_WAKES = 32,
  /* The current task is about to use the object at the address b, and could yield first.
   * a: REPRISE_ARRIVAL. Returns 0 to go on. Else the fiber must yield, and stay away for one
   * microsecond less than the result. REPRISE_CALL_STEP answers in the same way. */
  REPRISE_CALL_ARRIVE = 33,
  /* Returns one of b options, from 0, for the choice at the site a: a `select`, a map's order. */
  REPRISE_CALL_CHOOSE = 34,
  /* Returns 1 if the run has mostly idled, and is near the end of a budget. A scheduler that knows
   * which fibers are stranded reports them then, by REPRISE_CALL_CRASH with the text "deadlock". */
  REPRISE_CALL_IS_LATE = 40,
};

/* `kind` is a reprise_event_kind, and `site` an address in the user's code. */
#define REPRISE_ARRIVAL(kind, site) ((uint64_t)(kind) << 56 | (site))

/* int32_t[REPRISE_MAX_FIBERS], by id less REPRISE_FIRST_FIBER. Only the monitor writes it. */
#define REPRISE_FIBER_LEVELS_ADDRESS (REPRISE_SHARED_ADDRESS + 0x3e0000)
/* int32_t. No fiber's level is above it, so a scheduler need not look further. */
#define REPRISE_TOP_LEVEL_ADDRESS (REPRISE_FIBER_LEVELS_ADDRESS - 4)

/* With REPRISE_WATCH_TASKS, each task's first arrivals at a site are logged, however many other
 * tasks came there before. Edges are left out of that. */
#define REPRISE_TASK_HITS_ADDRESS (REPRISE_SHARED_ADDRESS + 0x380000)
#define REPRISE_TASK_SLOTS (1U << 18)
#define REPRISE_ACCESSES_PER_TASK 32
#define REPRISE_OPERATIONS_PER_TASK 250

struct reprise_task_hits {
  uint32_t first_slot; /* Of the current task. */
  uint8_t hits[REPRISE_TASK_SLOTS];
};
