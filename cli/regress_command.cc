#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/shared_arguments.h"
#include "report/json_files.h"
#include "report/phrases.h"
#include "report/progress.h"
#include "triage/finding_json.h"
#include "triage/finding_runner.h"
#include "workspace/analysis/fuzzed_target.h"
#include "workspace/analysis/regressions.h"
#include "workspace/run_output.h"

namespace reprise {
namespace {

struct RegressArguments {
  std::string finding;
  std::string target;
  std::string folder;
  uint64_t runs = kDefaultRecheckRuns;
  bool mark_fixed = false;
  bool json = false;
  std::string accel;
};

fs::path folder_to_use(const RegressArguments& arguments, const std::optional<Manifest>& manifest) {
  if (!arguments.folder.empty()) return arguments.folder;
  if (manifest) return regressions_folder(*manifest);
  throw UsageError("a snapshot has no folder for kept findings; name one with --regressions");
}

/// DIR, for a finding in DIR/findings.
fs::path output_folder_of(const std::string& finding) {
  return fs::canonical(finding).parent_path().parent_path();
}

fs::path folder_for_finding(const RegressArguments& arguments) {
  if (!arguments.folder.empty()) return arguments.folder;
  std::optional<std::string> target = arguments.target;
  if (target->empty()) {
    const fs::path output = output_folder_of(arguments.finding);
    const std::optional<RunRecord> record = record_of_last_run(output);
    target = find_fuzzed_target(output, record ? &*record : nullptr);
  }
  if (!target)
    throw UsageError(arguments.finding + ": cannot find its target; name it with --target");
  return folder_to_use(arguments, manifest_of(*target));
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

int keep_finding(const RegressArguments& arguments) {
  const StoredFinding stored(arguments.finding);
  const fs::path top = folder_for_finding(arguments);
  OpenBuild build(stored.snapshot_file(), arguments.accel);
  Finding finding = stored.recorded();
  finding.testcase = stored.testcase();
  finding.run = build.session.executor().run(finding.testcase, kRecordingOptions);
  if (!FindingRunner(stored.recorded(), build.runnable())
           .shows_fault(finding.testcase, finding.run)) {
    throw HostError(fmt::format("{0}: does not reproduce; `reprise replay {0}` shows what differs",
                                arguments.finding));
  }
  KeptFinding kept{facts_of(finding, build.symbolizer)};
  kept.target = build.session.settings().name;
  const Diagnosis diagnosis = diagnose(finding.run, build.symbolizer);
  kept.inputs = {
      {finding.testcase.input, callers_of(diagnosis.verdict, diagnosis.kind, diagnosis.stack)}};
  for (const KnownInput& known : read_known_inputs(arguments.finding))
    add_known_input(kept.inputs, known);
  add_history(kept, arguments.finding);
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

std::string recheck_json(const KeptFinding& kept, const Recheck& result) {
  return fmt::format(R"({{"id": {}, "status": "{}", "runs": {}, "summary": {}, "met": {}}})",
                     json_string(kept.id), kept_status(kept, result), result.runs,
                     json_string(kept.summary), json_string(result.summary));
}

int run_kept_findings(const RegressArguments& arguments) {
  if (arguments.runs == 0) throw UsageError("--runs must be at least 1");
  if (!arguments.folder.empty() && !fs::is_directory(arguments.folder)) {
    throw UsageError(fmt::format("--regressions {}: no such folder", arguments.folder));
  }
  const std::optional<Manifest> manifest = manifest_of(arguments.target);
  const fs::path top = folder_to_use(arguments, manifest);
  std::vector<KeptFinding> findings = read_kept_findings(top);
  if (findings.empty()) {
    log_info("not tested: {} holds no kept findings; `reprise regress add` puts one there",
             top.string());
    return kExitNotTested;
  }
  const std::string accel = resolved_accel(arguments.accel);
  OpenBuild build(arguments.target, accel);
  TargetBuilds builds(build, manifest, accel);
  size_t fixed = 0;
  for (KeptFinding& kept : findings) {
    const Recheck result = recheck_kept(kept, builds, arguments.runs);
    print_output((arguments.json ? recheck_json(kept, result) : describe_recheck(kept, result)) +
                 "\n");
    if (result.result != Recheck::Result::fixed) continue;
    ++fixed;
    if (arguments.mark_fixed && !std::exchange(kept.fixed, true))
      write_kept_finding(top / kept.id, kept);
  }
  return fixed == findings.size() ? kExitOk : kExitFinding;
}

}  // namespace

Command regress_command() {
  const auto arguments = std::make_shared<RegressArguments>();
  const Argument folder{"--regressions", &arguments->folder,
                        "The folder of kept findings (default: beside the target)"};
  return {
      .name = "regress",
      .help = "Keep findings as regression tests, and run them on a new build",
      .subcommands = {
          {"add",
           "Keep a finding in its target's folder",
           {{"FINDING", &arguments->finding, "A finding's folder, or an exported finding", true},
            {"--target", &arguments->target,
             "Its target, if the finding has left its output folder"},
            folder,
            accel_argument(arguments->accel)},
           [arguments] { return keep_finding(*arguments); }},
          {"run",
           "Look for each kept finding in the target as it is now",
           {{"TARGET", &arguments->target, "A harness, a manifest or a bundled target", true},
            {"--runs", &arguments->runs,
             "Search this many runs for a race before calling it fixed (default 2000)"},
            {"--mark-fixed", &arguments->mark_fixed,
             "Note which are fixed, so that `fuzz --ci` fails if they return"},
            {"--json", &arguments->json, "Print one JSON object per finding"},
            folder,
            accel_argument(arguments->accel)},
           [arguments] { return run_kept_findings(*arguments); }}}};
}

}  // namespace reprise
