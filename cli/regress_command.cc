#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/shared_arguments.h"
#include "triage/finding_json.h"
#include "workspace/findings.h"

namespace reprise {
namespace {

std::string recheck_json(const KeptFinding& kept, const Recheck& result) {
  return fmt::format(R"({{"id": {}, "status": "{}", "runs": {}, "summary": {}, "met": {}}})",
                     json_string(kept.id), kept_status(kept, result), result.runs,
                     json_string(kept.summary), json_string(result.summary));
}

int run_regress(const RegressRequest& arguments) {
  return run_kept_findings(arguments, [&](const KeptFinding& kept, const Recheck& result) {
    print_output((arguments.json ? recheck_json(kept, result) : describe_recheck(kept, result)) +
                 "\n");
  });
}

}  // namespace

Command regress_command() {
  const auto arguments = std::make_shared<RegressRequest>();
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
           [arguments] { return run_regress(*arguments); }}}};
}

}  // namespace reprise
