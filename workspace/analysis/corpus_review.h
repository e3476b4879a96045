#pragma once

#include "fuzzer/corpus/output_folder.h"
#include "report/report.h"
#include "triage/coverage/line_probes.h"
#include "workspace/analysis/builds.h"

namespace reprise {

/// Runs the queue of an output folder, and measures what it covers. An entry that fails becomes a
/// finding there.
class CorpusReview {
 public:
  /// Borrows `build`, which has run nothing yet.
  CorpusReview(fs::path folder, OpenBuild& build);

  /// Call it first, and once.
  CorpusTiming run_queue(bool measure_coverage);

  std::vector<Property> properties() const { return properties_.properties(); }

  /// Those that the build's debug information names.
  std::vector<std::string> source_files() const;

  /// Runs the queue on another build of the target, or on the same one, to read clang's counters.
  /// False if no program of that build has any.
  bool count_source_regions(OpenBuild& counting);

  /// Runs the queue on a build that checks for leaks.
  void find_leaks(OpenBuild& checking);

  CodeCoverage coverage(const std::vector<std::string>& exclude) const;

 private:
  void plant_probes();
  Testcase fitted_to(OpenBuild& other, const Testcase& testcase);

  fs::path folder_;
  OpenBuild& build_;
  std::vector<NamedTestcase> queue_;  ///< After run_queue, only those that end well.
  LineProbes probes_;
  PropertyTally properties_;
  std::vector<std::string> counted_programs_;
  std::vector<FileCoverage> counted_files_;
};

}  // namespace reprise
