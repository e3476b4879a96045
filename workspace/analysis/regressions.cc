#include "workspace/analysis/regressions.h"

#include <algorithm>

#include "base/log.h"
#include "base/user_file.h"
#include "guest_images/manifest/variants.h"
#include "report/json_files.h"
#include "report/phrases.h"
#include "workspace/analysis/follow_up.h"

namespace reprise {

fs::path regressions_folder(const Manifest& manifest) {
  const fs::path& file = manifest.file;
  const fs::path top = file.parent_path() / "regressions";
  if (!has_name_ignoring_case(file.extension(), ".toml")) return top / file.filename();
  if (!variant_names(file, read_toml(file)).empty()) {
    return top / fs::path(manifest.settings.name).filename();
  }
  return has_name_ignoring_case(file, "target.toml") ? top : top / file.stem();
}

std::vector<KeptFinding> read_kept_findings(const fs::path& folder) {
  std::vector<KeptFinding> findings;
  for (const fs::path& path : folders_in(folder)) {
    if (std::optional<KeptFinding> kept = read_kept_finding(path))
      findings.push_back(std::move(*kept));
  }
  std::ranges::sort(findings, {}, &KeptFinding::id);
  return findings;
}

Recheck recheck_kept(const KeptFinding& kept, TargetBuilds& builds, uint64_t most_runs) {
  return look_for(precedent_of(kept, builds.main().session.settings().name), builds, most_runs);
}

std::string_view kept_status(const KeptFinding& kept, const Recheck& result) {
  if (result.result == Recheck::Result::still_fails) return kept.fixed ? "regressed" : "open";
  return result.result == Recheck::Result::fixed ? "fixed" : "unclear";
}

std::string describe_recheck(const KeptFinding& kept, const Recheck& result) {
  const std::string runs = counted(result.runs, "run");
  std::string text = fmt::format("{} (not met in {})", kept.summary, runs);
  if (result.result == Recheck::Result::still_fails) {
    text = fmt::format("{} (met after {})", result.summary, runs);
  } else if (result.result == Recheck::Result::unclear) {
    text += ", but: " + result.summary;
  }
  return one_line(fmt::format("{:<9} {}  {}", kept_status(kept, result), kept.id, text));
}

}  // namespace reprise
