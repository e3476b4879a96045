#pragma once

#include "cli/command.h"
#include "workspace/analysis/report_arguments.h"

namespace reprise {

/// The --accel flag that every command which runs a guest takes.
Argument accel_argument(std::string& accel);

/// The flags that `analyze` and `fuzz --ci` both take. `report` outlives `command`.
void add_report_arguments(Command& command, ReportArguments& report);

}  // namespace reprise
