#include "workspace/analysis/run_start.h"

#include "base/log.h"
#include "fuzzer/statistics_files.h"
#include "report/json_files.h"
#include "report/phrases.h"
#include "report/progress.h"
#include "workspace/analysis/fuzzed_target.h"
#include "workspace/analysis/regressions.h"

namespace reprise {

bool record_run_start(const fs::path& folder, const std::string& target, const OpenBuild& build,
                      const std::string& accel, uint64_t started) {
  const TargetSettings& settings = build.session.settings();
  const std::optional<Manifest> manifest = manifest_of(target);
  const std::optional<RunRecord> last = read_run_record(folder);
  const auto before = FuzzerStats::in_folder(folder);
  RunRecord record{.target_argument = absolute_target(target),
                   .target = {settings.name, settings.component, settings.label},
                   .number = last ? last->number + 1 : 1,
                   .started = utc_time(started),
                   .reprise_version = REPRISE_VERSION,
                   .accel = accel,
                   .snapshot = build.session.snapshot_id(),
                   .policy = manifest ? manifest->report : ReportPolicy{},
                   .earlier_seconds = before.number("run_time"),
                   .earlier_executions = before.number("execs_done"),
                   .earlier_found_entries = before.number("corpus_found")};
  for (const fs::path& finding : finding_folders(folder)) {
    record.earlier_findings.push_back(finding.filename());
    record.earlier_callers[finding.filename()] = callers_in(read_known_inputs(finding));
  }

  const fs::path kept = keep_snapshot(folder, build.finding_source());
  write_run_record(folder, record);
  // A finding has a link of its own to its snapshot.
  for (const auto& entry : fs::directory_iterator(kept.parent_path())) {
    if (last && entry.path() != kept && entry.path().filename() == last->snapshot &&
        entry.hard_link_count() == 1 && !fs::equivalent(entry, build.session.snapshot_file())) {
      fs::remove(entry);
    }
  }
  return !last || last->snapshot != record.snapshot;
}

std::map<std::string, Recheck> run_regressions(const std::string& target, OpenBuild& build,
                                               const std::string& accel,
                                               const ReportArguments& arguments,
                                               FindingStore& findings) {
  const std::optional<Manifest> manifest = manifest_of(target);
  TargetBuilds builds(build, manifest, accel);
  std::map<std::string, Recheck> results;
  for (const KeptFinding& kept : arguments.kept_findings(manifest)) {
    const Recheck& result = results[kept.id] = recheck_kept(kept, builds, kDefaultRecheckRuns);
    log_info("kept finding: {}", describe_recheck(kept, result));
    if (result.outcome.is_finding() && builds.for_kind(kept.kind) == &build) {
      findings.add(result.testcase, result.outcome, build.session.executor());
    }
  }
  return results;
}

}  // namespace reprise
