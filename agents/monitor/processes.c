/* Judges the end of a process.
 *
 * A service is to stay, so any end is a failure. The processes that it starts are its workers. One
 * that was there before the first client fails with any exit code but 0. Later ones mostly serve
 * one client, and their exit code is about that client. */
#include "agents/monitor/monitor.h"

IMPORT(void, do_coredump, (const void* signal));
IMPORT(__attribute__((noreturn)) void, do_exit, (long status));

#define SIGNAL_BIT(number) (1ULL << ((number) % 64))

enum { kSignalBits = 0x7f, kSigHangUp = 1, kSigInterrupt = 2, kSigQuit = 3, kSigPipe = 13 };
enum { kSigAlarm = 14, kSigTerminate = 15 };

static const uint64_t kRequestsToStop = SIGNAL_BIT(kSigHangUp) | SIGNAL_BIT(kSigInterrupt) |
                                        SIGNAL_BIT(kSigQuit) | SIGNAL_BIT(kSigTerminate);
/* How a client's own process commonly ends when the client is gone or slow. */
static const uint64_t kEndsOfSessions =
    SIGNAL_BIT(kSigHangUp) | SIGNAL_BIT(kSigPipe) | SIGNAL_BIT(kSigAlarm);

static uint32_t last_resident_pid;
static uint64_t sent_signals;
static bool harness_has_signalled;

void note_residents(void) {
  for (uint32_t tid = 1; tid < REPRISE_MAX_TIDS; ++tid) {
    if (CONTROL->roles[tid] & REPRISE_ROLE_WORKER) last_resident_pid = tid;
  }
}

void follow_daemon(uint32_t pid, unsigned role) {
  for (uint32_t tid = pid; tid < REPRISE_MAX_TIDS; ++tid) {
    const struct task* task = CONTROL->roles[tid] ? task_with(tid) : NULL;
    if (!task || pid_of(task) != pid) continue;
    *role_of(task) = (*role_of(task) & ~kRolesOfServices) | (role & kRolesOfServices);
  }
}

void note_signal(int receiver, int number) {
  if (!REPRISE_HEADER->running || number == 0 || receiver == (int)pid_of(current_task())) return;
  sent_signals |= SIGNAL_BIT(number);
  harness_has_signalled |= in_harness_process();
}

/* Before the snapshot the host only takes the stack, since init decides what the end means. */
static void fail(enum reprise_stop reason, int code) {
  if (REPRISE_HEADER->running) end_run(reason, code);
  REPORT->code = code;
  stop_for_host(reason, current_task());
}

static void fail_of_signal(const struct signal_info* signal) {
  if (errand_is_running() && !*role_of(current_task())) return;
  /* A test judges its own children, and may well expect one to die. */
  if (harness_is_test() && !in_harness_process() &&
      !(*role_of(current_task()) & kRolesOfServices)) {
    return;
  }
  const bool raised_by_cpu = signal->code > 0;
  REPORT->address = raised_by_cpu ? signal->address : 0;
  fail(REPRISE_STOP_SIGNAL, signal->number);
}

/* True if the process is ending inside its handler for a fault. */
static bool fail_of_handled_fault(void) {
  frame_t* frame = frame_of(current_task());
  frame_t at_end;
  copy_frame(&at_end, frame);
  const struct signal_info* fault = return_to_fault();
  if (!fault) return false;
  fail_of_signal(fault);
  copy_frame(frame, &at_end);
  return true;
}

static bool is_resident(void) { return pid_of(current_task()) <= last_resident_pid; }

static bool exit_is_failure(unsigned role, int code) {
  /* Giving up is a fair answer to a worker that was killed or a disk that failed. */
  if (fault_took_effect()) return false;
  if (code == 0) {
    return (role & kRolesOfServices) == REPRISE_ROLE_SERVICE && REPRISE_HEADER->running &&
           !harness_has_signalled;
  }
  return (role & REPRISE_ROLE_SERVICE) ||
         ((role & REPRISE_ROLE_WORKER) && is_resident() && !(sent_signals & kRequestsToStop));
}

void judge_exit(int code) {
  const unsigned role = *role_of(current_task());
  if ((role & kRoleKilled) || fail_of_handled_fault()) return;
  const bool is_harness = REPRISE_HEADER->running && in_harness_process();
  if (is_harness && harness_may_exit(code)) finish_run(code);
  if (is_harness || exit_is_failure(role, code)) fail(REPRISE_STOP_EXIT, code);
}

/* Called for every signal that dumps core, while the task still has its registers and memory. */
void hook_do_coredump(const struct signal_info* signal) {
  /* SIGQUIT is a request to stop, and is judged like the others below. */
  if (signal->number != kSigQuit && !fail_of_handled_fault()) fail_of_signal(signal);
  kernel_do_coredump(signal);
}

/* Other signals are how processes stop their children. */
static bool signal_is_failure(unsigned role, int number) {
  if (in_harness_process() || (role & REPRISE_ROLE_SERVICE)) return true;
  const uint64_t expected = sent_signals | (is_resident() ? 0 : kEndsOfSessions);
  return (role & REPRISE_ROLE_WORKER) && !(expected & SIGNAL_BIT(number)) && !fault_took_effect();
}

void hook_do_exit(long status) {
  const unsigned role = *role_of(current_task());
  const int number = (int)(status & kSignalBits);
  if (REPRISE_HEADER->running && number != 0 && !(role & kRoleKilled) && !fail_of_handled_fault() &&
      signal_is_failure(role, number)) {
    end_run(REPRISE_STOP_SIGNAL, number);
  }
  if (task_in_handler == current_task()) task_in_handler = NULL;
  release_current();
  kernel_do_exit(status);
}
