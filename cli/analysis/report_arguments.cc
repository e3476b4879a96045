#include "cli/analysis/report_arguments.h"

#include "base/error.h"
#include "base/log.h"
#include "cli/analysis/fuzzed_target.h"
#include "cli/analysis/regressions.h"
#include "report/json_files.h"

namespace reprise {

void ReportArguments::declare(Command& command) {
  command.arguments.insert(
      command.arguments.end(),
      {{"--baseline", &baselines, "An earlier report.json, or its folder, to compare with"},
       {"--regressions", &regressions, "The folder of kept findings (default: beside the target)"},
       {"--coverage-build", &coverage_build, "The target, built with source-based coverage"},
       {"--min-lines", &min_lines, "Exit with 3 below this percentage of lines"},
       {"--min-branches", &min_branches, "Exit with 3 below this percentage of branches"},
       {"--exclude", &exclude, "A shell pattern for files that coverage leaves out"},
       {"--leaks", &leaks, "Run the corpus once more with LeakSanitizer's check"}});
}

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
