#pragma once

#include <functional>

#include "triage/diagnosis.h"

namespace reprise {

using ShowRun = std::function<void(const Outcome&, Symbolizer&)>;

/// One execution as one line of JSON, with its newline: what `run` and `replay` print with --json.
std::string run_json(const Outcome& outcome, Symbolizer& symbolizer);

/// One execution for people: what the target printed, the verdict, and unless that is ok, the
/// stack of each task at fault. Safe for a terminal.
std::string describe_run(const Outcome& outcome, Symbolizer& symbolizer);

/// The summary and the stacks of a failure.
std::string describe_failure(const Outcome& outcome, Symbolizer& symbolizer);

}  // namespace reprise
