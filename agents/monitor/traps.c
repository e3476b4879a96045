/* Instructions that fault in user mode on purpose: reads of the TSC, and planted breakpoints. */
#include "agents/monitor/monitor.h"

IMPORT(bool, fixup_vdso_exception, (frame_t * frame, int vector, uint64_t error, uint64_t address));
IMPORT(void, exc_general_protection, (frame_t * frame, uint64_t error));

enum { kInvalidOpcode = 6, kGeneralProtection = 13, kHalt = 0xf4, kTimeStampNs = 1000 };

static bool code_is(uint64_t address, const char* bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    char byte = 0;
    if (kernel_copy_from_user_nofault(&byte, address + i, 1) != 0 || byte != bytes[i]) return false;
  }
  return true;
}

/* The kernel asks this before it turns a user-mode fault into a signal, and may sleep here. Init
 * has made rdtsc fault in every process; rdtscp is not in the CPU profile, so either vector can
 * report it. */
bool hook_fixup_vdso_exception(frame_t* frame, int vector, uint64_t error, uint64_t address) {
  const bool candidate = vector == kGeneralProtection || vector == kInvalidOpcode;
  const bool rdtsc = candidate && code_is(frame->rip, "\x0f\x31", 2);
  if (!rdtsc && !(candidate && code_is(frame->rip, "\x0f\x01\xf9", 3))) {
    return kernel_fixup_vdso_exception(frame, vector, error, address);
  }
  charge_slice(1);
  spend_time(kTimeStampNs);
  grant_edges();
  frame->rax = (uint32_t)REPORT->now_ns;
  frame->rdx = REPORT->now_ns >> 32;
  if (!rdtsc) frame->rcx = 0;
  frame->rip += rdtsc ? 2 : 3;
  return true;
}

/* A breakpoint is a `hlt`. It is handled before the kernel sees the fault, so it leaves no trace.
 */
void hook_exc_general_protection(frame_t* frame, uint64_t error) {
  const char halt = (char)kHalt;
  if (CONTROL->limits.breakpoints_planted && from_user_mode(frame) &&
      code_is(frame->rip, &halt, 1)) {
    REPORT->code = 0;
    stop_for_host(REPRISE_STOP_BREAKPOINT, current_task());
    if (REPORT->code != 0) return;
  }
  kernel_exc_general_protection(frame, error);
}
