#pragma once

#include <optional>

#include "binary/symbolizer.h"
#include "triage/printed_report.h"

namespace reprise {

/// The last report of AddressSanitizer, UndefinedBehaviorSanitizer or their kin in `output`, with
/// its first stack.
std::optional<PrintedReport> find_sanitizer_report(std::string_view output, Symbolizer& symbolizer);

/// The first run of a sanitizer's bare frames in `report`.
Stack first_printed_stack(std::string_view report, Symbolizer& symbolizer);

/// `output` with the sanitizers' bare frames, "#0 0x5555 (/bin/x+0x12)", named as the sanitizers'
/// own symboliser would name them.
std::string symbolize_console(std::string_view output, Symbolizer& symbolizer);

}  // namespace reprise
