/* Prepares a Rust program for the guest, before its standard library starts. */
#include <signal.h>
#include <stdlib.h>

#include "agents/runtime/runtime.h"

/* In C, freeing a block counts as writing to it, which leads the search to a use after free. In
 * Rust it would only lead it to every buffer that passes between threads, so free is not wrapped.
 */
void __real_free(void* block) { free(block); }

static __attribute__((constructor)) void reprise_start_rust(void) {
  if (!reprise_connect()) return;

  /* These pools size themselves by the number of CPUs. With the guest's one, tasks would never run
   * side by side, and no schedule could interleave them. */
  setenv("TOKIO_WORKER_THREADS", "2", 0);
  setenv("RAYON_NUM_THREADS", "2", 0);

  /* The standard library would catch a stack overflow and abort on another stack, which loses the
   * frames at fault. It leaves alone a signal that is ignored, and the kernel does not let a real
   * fault be ignored. */
  signal(SIGSEGV, SIG_IGN);
  signal(SIGBUS, SIG_IGN);
}
