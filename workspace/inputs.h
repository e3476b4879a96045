#pragma once

#include "fuzzer/corpus/distill.h"
#include "fuzzer/corpus/seeds.h"
#include "workspace/run_output.h"

namespace reprise {

struct RunRequest {
  std::string target;
  std::vector<std::string> inputs;
  uint64_t repeat = 1;
  std::optional<uint64_t> entropy;
  bool json = false;
  bool ram_hash = false;
  std::string accel;
};

/// Returns the exit code.
int run_inputs(const RunRequest& request, const ShowRun& show);

struct CorpusRequest {
  std::string target;
  std::vector<std::string> inputs;
  std::string output;
  std::string accel;
};

/// Returns the exit code.
int merge_corpus(const CorpusRequest& request);
std::vector<Specimen> measure_corpus(const CorpusRequest& request);
int corpus_exit_code(std::span<const Specimen> specimens);

}  // namespace reprise
