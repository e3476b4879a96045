/* Inputs whose ending can change in mid-run. Only a program that calls reprise_boundary links this.
 */
#include <sys/mman.h>

#include "agents/runtime/entry.h"
#include "agents/runtime/include/reprise.h"

static uint8_t* reprise_input_buffer;

/* Neither its place nor its page faults may depend on the input's size. MAP_NORESERVE keeps it from
 * merging with the program's data into an area too large for the monitor to fault in. */
uint8_t* reprise_lasting_input_buffer(void) {
  reprise_input_buffer = mmap(NULL, REPRISE_MAX_INPUT_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_POPULATE, -1, 0);
  REPRISE_CHECK(reprise_input_buffer != MAP_FAILED, "no memory for the input");
  return reprise_input_buffer;
}

size_t reprise_boundary(size_t consumed) {
  if (reprise_in_guest && reprise_call(REPRISE_CALL_BOUNDARY, consumed, 0) == 1) {
    const size_t size = REPRISE_HEADER->input_size;
    /* Past its end the input is zero, so this clears what a longer one left. */
    reprise_copy_bytes(reprise_input_buffer, REPRISE_SHARED->input,
                       size > reprise_input_size ? size : reprise_input_size);
    reprise_input_size = size;
  }
  return reprise_input_size;
}
