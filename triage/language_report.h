#pragma once

#include <optional>

#include "triage/report_text.h"

namespace reprise {

/// The last Go panic or Python traceback in `output`.
std::optional<PrintedReport> find_traceback(std::string_view output);

/// Why a program aborted, if the end of `output` says: a failed assertion, an uncaught exception,
/// a Rust panic or one of the C library's checks. It has no stack.
std::optional<PrintedReport> find_abort_reason(std::string_view output);

}  // namespace reprise
