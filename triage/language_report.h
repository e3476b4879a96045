#pragma once

#include <optional>

#include "triage/printed_report.h"

namespace reprise {

/// The Go panic or the exception that explains a failure at the end of `output`.
std::optional<PrintedReport> find_traceback(std::string_view output);

/// The first Go test in `output` that failed. Its one frame is the last line that it logged from.
std::optional<PrintedReport> find_go_test_failure(std::string_view output);

/// The Rust panic near the end of `output`. Its one frame has a file, a line and a column.
std::optional<PrintedReport> find_rust_panic(std::string_view output);

/// Why a program aborted, if the end of `output` says: a failed assertion, an uncaught exception,
/// or a check of the C library or of Rust's runtime. It has no stack.
std::optional<PrintedReport> find_abort_reason(std::string_view output);

}  // namespace reprise
