#pragma once

#include "report/report.h"
#include "workspace/run_output.h"

namespace reprise {

/// Writes to standard output at once, so that it keeps its order with messages.
void print_output(std::string_view text);

void print_summary(const Report& report, const fs::path& folder);

}  // namespace reprise
