/* Calls the harness's own mutators for the host; see agents/abi/mutation.h. */
#include "agents/runtime/custom_mutator.h"

#include "agents/abi/mutation.h"
#include "agents/abi/records.h"
#include "agents/runtime/entry.h"

__attribute__((weak, visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t* data,
                                                                            size_t size,
                                                                            size_t max_size,
                                                                            unsigned seed);
__attribute__((weak, visibility("default"))) size_t
LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                          size_t second_size, uint8_t* out, size_t max_size, unsigned seed);

/* In a block of exactly its size, so that ASan sees a read past its end. */
static const uint8_t* reprise_take_part(const uint8_t** rest, size_t size) {
  uint8_t* part = __real_malloc(size);
  reprise_copy_bytes(part, *rest, size);
  *rest += size;
  return part;
}

static long reprise_answer(enum reprise_record_kind kind, const void* contents, size_t size) {
  return reprise_syscall(REPRISE_SYSCALL, REPRISE_CALL_RECORD, (uint64_t)contents,
                         REPRISE_RECORD_TAG(kind, 0, size));
}

/* Returns the size of the mutant, or 0 if there is none. */
static size_t reprise_make_mutant(const struct reprise_mutation_request* request,
                                  const uint8_t* parent, const uint8_t* donor, uint8_t* mutant,
                                  unsigned seed) {
  const bool crosses = LLVMFuzzerCustomCrossOver && (!LLVMFuzzerCustomMutator || seed >> 30 == 0);
  if (crosses) {
    return LLVMFuzzerCustomCrossOver(parent, request->parent_bytes, donor, request->donor_bytes,
                                     mutant, request->max_bytes, seed);
  }
  if (!LLVMFuzzerCustomMutator) return 0;
  size_t size = request->parent_bytes;
  reprise_copy_bytes(mutant, parent, size);
  /* Half of all mutants get one mutation, a quarter two, and so on up to five. */
  for (int left = 1 + __builtin_ctz(seed >> 8 | 16); left > 0; --left) {
    size = LLVMFuzzerCustomMutator(mutant, size, request->max_bytes, seed * 5 + left);
    if (size == 0 || size > request->max_bytes) break;
  }
  return size;
}

void reprise_answer_with_mutants(const uint8_t* input) {
  const uint8_t* rest = input;
  REPRISE_HEADER->log_comparisons = 0;
  const struct reprise_mutation_request* request =
      (const void*)reprise_take_part(&rest, sizeof *request);
  const size_t hint_bytes = request->hint_count * sizeof(struct reprise_comparison);
  reprise_prepare_mutate(request->seed, (const void*)reprise_take_part(&rest, hint_bytes),
                         request->hint_count);
  const uint8_t* parent = reprise_take_part(&rest, request->parent_bytes);
  const uint8_t* donor = reprise_take_part(&rest, request->donor_bytes);
  uint8_t* mutant = __real_malloc(request->max_bytes);

  const uint32_t has = (LLVMFuzzerCustomMutator ? REPRISE_HAS_CUSTOM_MUTATOR : 0) |
                       (LLVMFuzzerCustomCrossOver ? REPRISE_HAS_CUSTOM_CROSSOVER : 0);
  reprise_answer(REPRISE_RECORD_MUTATORS, &has, sizeof has);
  uint64_t seeds = request->seed;
  for (uint32_t i = 0; i < request->mutant_count; ++i) {
    seeds = seeds * 6364136223846793005 + 1442695040888963407;
    const size_t size = reprise_make_mutant(request, parent, donor, mutant, seeds >> 32);
    if (size == 0 || size > request->max_bytes) continue;
    if (reprise_answer(REPRISE_RECORD_MUTANT, mutant, size) != 0) break;
  }
  /* Not reprise_done: what a mutator leaks is gone with the reset, and is no fault of the target.
   */
  reprise_call(REPRISE_CALL_DONE, 0, 0);
}
