#pragma once

#include "fuzzer/mutators/input_mutator.h"
#include "model/executor.h"

namespace reprise {

/// The host's side of LLVMFuzzerCustomMutator and LLVMFuzzerCustomCrossOver. They are the target's
/// code, so they run in the guest: one run returns several mutants, which then run like any others.
struct CustomMutator {
  static constexpr size_t kMutantsPerRequest = 16;

  /// Asks the harness which of the two it has. That takes one run.
  static CustomMutator of(Executor& executor);

  /// The input of a run with RunOptions::mutate.
  static Bytes request(ByteView parent, const InputMutator::Background& background,
                       const Tokens& tokens, size_t max_input_bytes, Rng& rng);

  /// What such a run returned. None if it failed.
  static std::vector<Bytes> mutants_in(const Outcome& outcome);

  bool mutates = false;  ///< If so, nothing else may change an input, as in libFuzzer.
  bool crosses_over = false;
  /// Mutants that came unasked with the answer: a Go fuzz target's f.Add calls and its testdata.
  std::vector<Bytes> seeds;
};

}  // namespace reprise
