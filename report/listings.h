#pragma once

#include "report/report.h"

namespace reprise {

/// Its function, or "?".
std::string function_text(const Frame& frame);
/// "/src/parse.c:12", or else its module.
std::string frame_place(const Frame& frame);

/// Plain listings, a line to an item.
std::string stack_listing(const Stack& stack);
std::string source_listing(const ReportedFinding& finding);
std::string instruction_listing(const ReportedFinding& finding);
/// Offsets, bytes and characters.
std::string input_listing(const ReportedFinding& finding);

/// As much of the input as the report quotes.
Bytes quoted_input(const Examination& finding);

}  // namespace reprise
