#pragma once

#include <string>

#include "model/testcase.h"
#include "model/workload.h"

namespace reprise {

/// The part of a target that matters after boot. A snapshot stores it.
struct TargetSettings {
  std::string name;
  std::string component;
  std::string label;  ///< "real" or "reference"; empty for a user's own target.

  uint32_t memory_mib = 256;
  uint64_t timeout_ns = 1'000'000'000;         ///< Virtual time spent computing.
  uint64_t idle_limit_ns = 3'600'000'000'000;  ///< Virtual time spent waiting.
  uint64_t boot_limit_ns = 120'000'000'000;    ///< Virtual time to reach the snapshot.
  uint32_t max_input_bytes = REPRISE_MAX_INPUT_BYTES;
  bool only_ascii = false;  ///< Mutants hold only printable characters and white space.
  /// False for a snapshot whose monitor is older than directed switches, and ignores them.
  bool takes_directions = true;

  std::vector<FaultKind> faults;         ///< What the fuzzer may inject.
  std::vector<std::string> fault_files;  ///< Guest paths for truncate_file and corrupt_file.

  Workload workload;

  bool takes_input() const { return workload.kind != Workload::none; }
  void take_no_input() {
    workload = {Workload::none};
    max_input_bytes = 0;
  }
};

}  // namespace reprise
