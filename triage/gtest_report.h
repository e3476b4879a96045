#pragma once

#include <optional>

#include "triage/printed_report.h"

namespace reprise {

/// The first check in `output` that made a GoogleTest test fail. Its one frame has the test's name
/// for a function. If the output has lost the check, it is the first test of the closing list.
std::optional<PrintedReport> find_gtest_failure(std::string_view output);

}  // namespace reprise
