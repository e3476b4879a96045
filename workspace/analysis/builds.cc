#include "workspace/analysis/builds.h"

#include <set>

#include "base/text.h"

namespace reprise {

FindingSource OpenBuild::finding_source() const {
  return {session.settings(), session.snapshot_file(), session.snapshot_id(), session.sysroot()};
}

std::optional<Manifest> with_source_coverage(Manifest manifest,
                                             const std::vector<std::string>& source_files) {
  std::set<std::string> flags = {"-fprofile-instr-generate", "-fcoverage-mapping", "-w"};
  for (const std::string& file : source_files) {
    if (!starts_with_any(file, {"/usr/include/", "/usr/local/include/"})) continue;
    const std::string_view as_included = text_after(file, "/include/");
    flags.insert("--no-system-header-prefix=" + std::string(text_before(as_included, "/")));
  }
  bool has_build = false;
  for (BuildRecipe& build : manifest.builds) {
    if (!build.instrument || build.sources.empty()) continue;
    build.flags.insert(build.flags.end(), flags.begin(), flags.end());
    has_build = true;
  }
  return has_build ? std::optional(std::move(manifest)) : std::nullopt;
}

OpenBuild* TargetBuilds::leak_checking() {
  if (!manifest_) return nullptr;
  if (!leak_checking_) {
    Manifest checking = *manifest_;
    const auto options = checking.harness.environment.find("ASAN_OPTIONS");
    if (options != checking.harness.environment.end() &&
        (contains(options->second, "detect_leaks=0") ||
         contains(options->second, "detect_leaks=false"))) {
      options->second += ":detect_leaks=1";
    }
    // Even otherwise it may differ from the main build, if the first release made that.
    leak_checking_ = std::make_unique<OpenBuild>(cached_snapshot(checking, accel_).path(), accel_);
  }
  if (leak_checking_->session.snapshot_id() == main_.session.snapshot_id()) return &main_;
  return leak_checking_.get();
}

}  // namespace reprise
