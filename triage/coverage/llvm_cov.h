#pragma once

#include "base/files.h"
#include "triage/coverage/code_coverage.h"

namespace reprise {

struct ProfiledProgram {
  fs::path file;
  Bytes raw_profile;
};

/// Has llvm-cov map the counters to the target's own source files. It reads the programs, and runs
/// none. Throws HostError if it is missing or fails.
std::vector<FileCoverage> map_with_llvm_cov(const std::vector<ProfiledProgram>& programs);

}  // namespace reprise
