#include "cli/commands.h"
#include "cli/shared_arguments.h"
#include "workspace/findings.h"

namespace reprise {

Command minimize_command() {
  const auto arguments = std::make_shared<MinimizeRequest>();
  return {"minimize",
          "Shrink a finding's input, schedule and faults, in place, keeping the same bug",
          {{"FINDING", &arguments->finding, "A finding's folder, or an exported finding", true},
           {"--time", &arguments->seconds, "Stop after this many seconds (default 120)"},
           accel_argument(arguments->accel)},
          [arguments] { return minimize_finding(*arguments); }};
}

}  // namespace reprise
