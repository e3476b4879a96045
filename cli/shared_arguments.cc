#include "cli/shared_arguments.h"

namespace reprise {

Argument accel_argument(std::string& accel) {
  return {"--accel", &accel, "Where the engine runs: auto (the default), kvm or emulated"};
}

void add_report_arguments(Command& command, ReportArguments& report) {
  command.arguments.insert(
      command.arguments.end(),
      {{"--baseline", &report.baselines, "An earlier report.json, or its folder, to compare with"},
       {"--regressions", &report.regressions,
        "The folder of kept findings (default: beside the target)"},
       {"--coverage-build", &report.coverage_build, "The target, built with source-based coverage"},
       {"--min-lines", &report.min_lines, "Exit with 3 below this percentage of lines"},
       {"--min-branches", &report.min_branches, "Exit with 3 below this percentage of branches"},
       {"--exclude", &report.exclude, "A shell pattern for files that coverage leaves out"},
       {"--leaks", &report.leaks, "Run the corpus once more with LeakSanitizer's check"}});
}

}  // namespace reprise
