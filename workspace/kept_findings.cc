#include <algorithm>

#include "base/error.h"
#include "base/exit_codes.h"
#include "base/log.h"
#include "report/json_files.h"
#include "report/phrases.h"
#include "report/progress.h"
#include "triage/finding_runner.h"
#include "workspace/analysis/fuzzed_target.h"
#include "workspace/findings.h"

namespace reprise {
namespace {

fs::path folder_to_use(const RegressRequest& request, const std::optional<Manifest>& manifest) {
  if (!request.folder.empty()) return request.folder;
  if (manifest) return regressions_folder(*manifest);
  throw UsageError("a snapshot has no folder for kept findings; name one with --regressions");
}

/// DIR, for a finding in DIR/findings.
fs::path output_folder_of(const std::string& finding) {
  return fs::canonical(finding).parent_path().parent_path();
}

fs::path folder_for_finding(const RegressRequest& request) {
  if (!request.folder.empty()) return request.folder;
  std::optional<std::string> target = request.target;
  if (target->empty()) {
    const fs::path output = output_folder_of(request.finding);
    const std::optional<RunRecord> record = record_of_last_run(output);
    target = find_fuzzed_target(output, record ? &*record : nullptr);
  }
  if (!target)
    throw UsageError(request.finding + ": cannot find its target; name it with --target");
  return folder_to_use(request, manifest_of(*target));
}

/// A report of the finding knows its age, and the source as it was then.
void add_history(KeptFinding& kept, const std::string& finding) {
  kept.first_seen = modification_time(finding);
  if (!fs::is_directory(finding)) return;
  const std::optional<Report> report = read_report_json(output_folder_of(finding) / "report.json");
  if (!report) return;
  const auto reported = std::ranges::find(report->findings, kept.id, &ReportedFinding::id);
  if (reported == report->findings.end()) return;
  kept.first_seen = reported->first_seen;
  kept.classification = reported->classification;
  kept.fingerprint = reported->fingerprint;
}

}  // namespace

int keep_finding(const RegressRequest& request) {
  const StoredFinding stored(request.finding);
  const fs::path top = folder_for_finding(request);
  OpenBuild build(stored.snapshot_file(), request.accel);
  Finding finding = stored.recorded();
  finding.testcase = stored.testcase();
  finding.run = build.session.executor().run(finding.testcase, kRecordingOptions);
  if (!FindingRunner(stored.recorded(), build.runnable())
           .shows_fault(finding.testcase, finding.run)) {
    throw HostError(fmt::format("{0}: does not reproduce; `reprise replay {0}` shows what differs",
                                request.finding));
  }
  KeptFinding kept{facts_of(finding, build.symbolizer)};
  kept.target = build.session.settings().name;
  const Diagnosis diagnosis = diagnose(finding.run, build.symbolizer);
  kept.inputs = {
      {finding.testcase.input, callers_of(diagnosis.verdict, diagnosis.kind, diagnosis.stack)}};
  for (const KnownInput& known : read_known_inputs(request.finding))
    add_known_input(kept.inputs, known);
  add_history(kept, request.finding);
  // The same fault has another id once its line has moved.
  for (const KeptFinding& earlier : read_kept_findings(top)) {
    if (earlier.fingerprint.text != kept.fingerprint.text) continue;
    kept.id = earlier.id;
    kept.first_seen = std::min(kept.first_seen, earlier.first_seen);
    for (const KnownInput& known : earlier.inputs) add_known_input(kept.inputs, known);
  }
  write_kept_finding(top / kept.id, kept);
  log_info("kept {} in {}", kept.summary, (top / kept.id).string());
  return kExitOk;
}

int run_kept_findings(const RegressRequest& request,
                      const std::function<void(const KeptFinding&, const Recheck&)>& show) {
  if (request.runs == 0) throw UsageError("--runs must be at least 1");
  if (!request.folder.empty() && !fs::is_directory(request.folder)) {
    throw UsageError(fmt::format("--regressions {}: no such folder", request.folder));
  }
  const std::optional<Manifest> manifest = manifest_of(request.target);
  const fs::path top = folder_to_use(request, manifest);
  std::vector<KeptFinding> findings = read_kept_findings(top);
  if (findings.empty()) {
    log_info("not tested: {} holds no kept findings; `reprise regress add` puts one there",
             top.string());
    return kExitNotTested;
  }
  const std::string accel = resolved_accel(request.accel);
  OpenBuild build(request.target, accel);
  TargetBuilds builds(build, manifest, accel);
  size_t fixed = 0;
  for (KeptFinding& kept : findings) {
    const Recheck result = recheck_kept(kept, builds, request.runs);
    show(kept, result);
    if (result.result != Recheck::Result::fixed) continue;
    ++fixed;
    if (request.mark_fixed && !std::exchange(kept.fixed, true))
      write_kept_finding(top / kept.id, kept);
  }
  return fixed == findings.size() ? kExitOk : kExitFinding;
}

}  // namespace reprise
