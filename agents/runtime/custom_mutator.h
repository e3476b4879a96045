#pragma once

#include "agents/runtime/runtime.h"

/* Replies to the request for mutants that this run got as its input, and ends the run. */
void reprise_answer_with_mutants(const uint8_t* input);

/* Seeds LLVMFuzzerMutate, and gives it comparisons to act on. */
void reprise_prepare_mutate(uint64_t seed, const struct reprise_comparison* hints, size_t count);
