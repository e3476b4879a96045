/* For a program with clang's source-based coverage. In a guest its counters live in a file that
 * every process of the program maps, so they outlast forks, kills and crashes, and the host reads
 * them when the run is over. Elsewhere the program writes its profile as usual. */
#include "agents/abi/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/runtime/runtime.h"

#pragma GCC visibility push(hidden)

/* Defining this keeps LLVM's runtime from starting by itself. */
int __llvm_profile_runtime;
/* Instrumented code adds this to the address of each counter. */
intptr_t __llvm_profile_counter_bias;

void __llvm_profile_initialize_file(void);
int __llvm_profile_register_write_file_atexit(void);
char* __llvm_profile_begin_counters(void);
char* __llvm_profile_end_counters(void);
const char* __llvm_profile_begin_names(void);
const char* __llvm_profile_end_names(void);
extern const char __ehdr_start;

#pragma GCC visibility pop

static void reprise_share_counters(void) {
  const char* counters = __llvm_profile_begin_counters();
  const size_t size = __llvm_profile_end_counters() - counters;
  const char* names = __llvm_profile_begin_names();
  char path[64];
  snprintf(path, sizeof path, REPRISE_PROFILE_PATH "%lx",
           reprise_profile_id(names, __llvm_profile_end_names() - names, counters - &__ehdr_start));
  const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return;
  fchmod(file, 0666); /* Another user may run the program too. */
  if (ftruncate(file, (off_t)size) == 0) {
    const char* shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared != MAP_FAILED) __llvm_profile_counter_bias = (intptr_t)shared - (intptr_t)counters;
  }
  close(file);
}

/* Ahead of the program's own constructors, which count too. */
static __attribute__((constructor(101))) void reprise_start_profile(void) {
  const int earlier_error = errno;
  if (reprise_connect()) {
    reprise_share_counters();
  } else {
    __llvm_profile_initialize_file();
    __llvm_profile_register_write_file_atexit();
  }
  errno = earlier_error;
}
