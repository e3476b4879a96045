/* A run that asks a harness's LLVMFuzzerCustomMutator for mutants, instead of testing an input.
 * Harness executables depend on these numbers and layouts. */
#pragma once

#include "agents/abi/abi.h"

/* Further values of reprise_header.log_comparisons. The host sets the first and puts a request in
 * the place of the input, which the harness answers with records. One from release 0.1.0 puts its
 * reply in the place of the request and sets the second. An older one runs the request as an input.
 */
enum { REPRISE_MUTANTS_WANTED = 2, REPRISE_MUTANTS_READY = 3 };

/* Followed by the hints, the parent and the donor. */
struct reprise_mutation_request {
  uint32_t seed;
  uint32_t mutant_count;
  uint32_t max_bytes;  /* Of a mutant. At least the parent's size. */
  uint32_t hint_count; /* Each is a struct reprise_comparison, for LLVMFuzzerMutate to act on. */
  uint32_t parent_bytes;
  uint32_t donor_bytes;
};

/* That reply is a uint32_t with these bits, then each mutant after its size as a uint32_t. */
enum { REPRISE_HAS_CUSTOM_MUTATOR = 1, REPRISE_HAS_CUSTOM_CROSSOVER = 2 };
