#pragma once

#include "triage/coverage/code_coverage.h"

namespace reprise {

/// The few places with the most unreached lines behind them, most first.
///
/// Each stretch of lines that never ran, in a function that did, is put down to the nearest branch
/// above it that has a way never taken. So are the functions that never ran and whose names stand
/// in that stretch or on the branch's line.
std::vector<StuckPlace> find_stuck_places(const std::vector<FileCoverage>& files);

}  // namespace reprise
