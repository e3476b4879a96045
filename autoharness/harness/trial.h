#pragma once

#include "autoharness/build/toolchain.h"

namespace reprise::source {

/// How a run of a harness went wrong.
struct TrialFailure {
  std::string input;
  std::string summary;  ///< As in a finding: "KIND in FUNCTION at FILE:LINE: detail".
  std::string output;
};

/// Several harnesses in one program, so that trying them all takes one boot. An input's first byte
/// picks the harness.
class Trial {
 public:
  static constexpr size_t kMostHarnesses = 256;
  /// By harness.
  using Inputs = std::vector<Words>;
  using Failures = std::vector<std::vector<TrialFailure>>;

  /// Each of `objects` must link on its own.
  Trial(const Toolchain& toolchain, const Words& objects, std::string accel);

  Failures run(const Inputs& inputs) const;

  /// Fuzzes briefly, from `seeds`, the harnesses that have some.
  Failures explore(const Inputs& seeds) const;

 private:
  Words write_inputs(const Inputs& inputs, const std::string& folder) const;
  std::string run_reprise(const Words& arguments) const;

  TemporaryFolder folder_;
  std::string accel_;
};

}  // namespace reprise::source
