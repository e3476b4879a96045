/* The monitor's side of agents/abi/errand.h.
 *
 * The command has init's priority, so the target runs only while the command waits. Services then
 * go on and can answer it. The harness stands still, and so does any task that fails. */
#include "agents/monitor/monitor.h"

IMPORT(int, send_sig, (int signal, struct task* task, int from_kernel));

enum { kSigUser2 = 12, kStandStillUs = 1000000 };
static const uint64_t kErrandBusyNs = 10000000000;
static const uint64_t kErrandIdleNs = 600000000000;

static uint64_t errand_due_ns = UINT64_MAX;
static bool errand_has_begun;

void plan_errand(void) {
  if (CONTROL->errand_ns != 0) errand_due_ns = REPORT->start_ns + CONTROL->errand_ns - 1;
}

uint64_t errand_time_ns(void) { return errand_due_ns; }

bool errand_is_running(void) { return errand_has_begun; }

void begin_errand(void) {
  errand_due_ns = UINT64_MAX;
  errand_has_begun = true;
  REPRISE_HEADER->trigger_count = CONTROL->steer_count = 0;
  CONTROL->limits.busy_ns = REPORT->now_ns - REPORT->start_ns - REPORT->idle_ns + kErrandBusyNs;
  CONTROL->limits.idle_ns = REPORT->idle_ns + kErrandIdleNs;
  kernel_send_sig(kSigUser2, task_with(1), 1);
}

void stand_still_for_errand(enum reprise_stop reason) {
  if (reason < REPRISE_STOP_FINISHED || reason > REPRISE_STOP_REPORTED) return;
  if (errand_due_ns != UINT64_MAX) begin_errand();
  while (errand_has_begun) stay_away(kStandStillUs);
}
