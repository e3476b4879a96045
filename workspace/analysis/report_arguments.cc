#include "workspace/analysis/report_arguments.h"

#include "base/error.h"
#include "base/log.h"
#include "report/json_files.h"
#include "workspace/analysis/fuzzed_target.h"
#include "workspace/analysis/regressions.h"

namespace reprise {

void ReportArguments::check() const {
  if (min_lines.value_or(0) > 100 || min_branches.value_or(0) > 100) {
    throw UsageError("--min-lines and --min-branches are percentages, from 0 to 100");
  }
  if (!regressions.empty() && !fs::is_directory(regressions)) {
    throw UsageError(fmt::format("--regressions {}: no such folder", regressions));
  }
  if (!coverage_build.empty()) manifest_of(coverage_build);
  for (const std::string& path : baselines) read_baseline(path);
}

ReportPolicy ReportArguments::applied_to(ReportPolicy policy) const {
  policy.min_lines = min_lines.value_or(policy.min_lines);
  policy.min_branches = min_branches.value_or(policy.min_branches);
  policy.exclude.insert(policy.exclude.end(), exclude.begin(), exclude.end());
  return policy;
}

std::vector<KeptFinding> ReportArguments::kept_findings(
    const std::optional<Manifest>& manifest) const {
  if (!regressions.empty()) return read_kept_findings(regressions);
  return manifest ? read_kept_findings(regressions_folder(*manifest)) : std::vector<KeptFinding>();
}

Baseline read_baseline(const fs::path& path) {
  const fs::path file = fs::is_directory(path) ? path / "report.json" : path;
  std::optional<Report> report = read_report_json(file);
  if (!report) {
    throw UsageError(
        fmt::format("--baseline {}: no such report; `reprise analyze` writes one", file.string()));
  }
  return {std::move(*report), file.parent_path()};
}

}  // namespace reprise
