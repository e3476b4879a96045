/* Inputs whose ending can change in mid-run. Only a program that calls reprise_boundary links this.
 */
#include "agents/runtime/entry.h"
#include "agents/runtime/include/reprise.h"

/* Neither its place nor its page faults may depend on the input's size. */
static _Alignas(4096) uint8_t reprise_input_buffer[REPRISE_MAX_INPUT_BYTES];

uint8_t* reprise_lasting_input_buffer(void) {
  volatile uint8_t* buffer = reprise_input_buffer;
  for (size_t offset = 0; offset < REPRISE_MAX_INPUT_BYTES; offset += 4096) buffer[offset] = 0;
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
