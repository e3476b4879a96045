/* Ends the run when a process or the kernel fails. */
#include "agents/monitor/monitor.h"

IMPORT(void, do_coredump, (const void* signal));
IMPORT(__attribute__((noreturn)) void, do_exit, (long status));

enum { kSignalBits = 0x7f, kSigQuit = 3 };

/* The head of the kernel's siginfo. */
struct signal_info {
  int number;
  int error;
  int code;
  uint64_t address;
};

/* Called for every signal that dumps core, while the task still has its registers and memory. */
void hook_do_coredump(const struct signal_info* signal) {
  /* SIGQUIT is a request to stop, and is judged like the others below. */
  if (!REPRISE_HEADER->running || signal->number == kSigQuit) {
    kernel_do_coredump(signal);
    return;
  }
  const bool raised_by_cpu = signal->code > 0;
  REPORT->address = raised_by_cpu ? signal->address : 0;
  end_run(REPRISE_STOP_SIGNAL, signal->number);
}

/* Other signals are how processes stop their children. They are failures for the harness and for
 * services only. */
void hook_do_exit(long status) {
  const unsigned role = *role_of(current_task());
  const bool watched = in_harness_process() || (role & REPRISE_ROLE_SERVICE);
  if (REPRISE_HEADER->running && (status & kSignalBits) && watched && !(role & kRoleKilled)) {
    end_run(REPRISE_STOP_SIGNAL, (int)(status & kSignalBits));
  }
  release_current();
  kernel_do_exit(status);
}

void hook_out_of_memory(void) { end_run(REPRISE_STOP_OUT_OF_MEMORY, 0); }

/* The kernel has printed its report. Reasons 1 and 2 are a panic and an oops; the rest are ways to
 * shut down. */
void hook_kmsg_dump(int reason) {
  end_run(reason <= 2 ? REPRISE_STOP_PANIC : REPRISE_STOP_SHUTDOWN, 0);
}
