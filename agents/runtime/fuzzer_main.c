/* The main of a libFuzzer-style harness. */
#include "agents/abi/mutation.h"
#include "agents/runtime/custom_mutator.h"
#include "agents/runtime/entry.h"
#include "agents/runtime/include/reprise.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int* argc, char*** argv);

int main(int argc, char** argv) {
  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);
  size_t size = 0;
  if (reprise_connect()) {
    const uint8_t* input = reprise_enter(REPRISE_ENTRY_FUNCTION, &size);
    if (REPRISE_HEADER->log_comparisons == REPRISE_MUTANTS_WANTED)
      reprise_answer_with_mutants(input);
    LLVMFuzzerTestOneInput(input, size);
    reprise_done();
  }
  for (int i = 1; i < argc; ++i) {
    if (argv[i][0] == '-') continue;
    uint8_t* input = reprise_read_input(argv[i], &size);
    LLVMFuzzerTestOneInput(input, size);
    __real_free(input);
  }
  return 0;
}
