#pragma once

#include "workspace/analysis/finding_review.h"

namespace reprise {

/// What `analyze` and `fuzz --ci` both take.
struct ReportArguments {
  std::vector<std::string> baselines;
  std::string regressions;
  std::string coverage_build;
  std::optional<double> min_lines;
  std::optional<double> min_branches;
  std::vector<std::string> exclude;
  bool leaks = false;

  bool operator==(const ReportArguments&) const = default;

  /// Throws UsageError for a mistake that shows without running anything.
  void check() const;

  /// `policy` with what the flags change.
  ReportPolicy applied_to(ReportPolicy policy) const;
  /// Those in --regressions, or else beside the manifest.
  std::vector<KeptFinding> kept_findings(const std::optional<Manifest>& manifest) const;
};

/// `path` is a report.json or its folder. Throws UsageError.
Baseline read_baseline(const fs::path& path);

}  // namespace reprise
