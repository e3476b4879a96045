#pragma once

#include "report/history.h"
#include "workspace/analysis/builds.h"

namespace reprise {

/// An earlier report, and the folder that it is in.
struct Baseline {
  Report report;
  fs::path folder;
};

struct FindingReviewOptions {
  fs::path folder;
  std::string target;  ///< Its name.
  std::string accel;
  RunSummary run;
  std::vector<std::string> earlier_ids;  ///< Of the findings that the folder held before the run.
  std::map<std::string, std::vector<std::string>> earlier_callers;  ///< Of those, by id.
  ExaminationOptions examination;
  uint64_t recheck_runs = kDefaultRecheckRuns;
  std::vector<Baseline> baselines;
  std::vector<KeptFinding> kept;
  std::map<std::string, Recheck> rechecked;  ///< By id, those already looked for in this build.
};

/// Examines the findings in an output folder, and compares them with the baselines, the kept
/// findings and those of earlier builds. `builds` is null if the fuzzed build is not to be had.
std::vector<ReportedFinding> review_findings(const FindingReviewOptions& options,
                                             TargetBuilds* builds);

}  // namespace reprise
