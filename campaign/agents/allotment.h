#pragma once

#include "campaign/messages.h"

/// How a run's time is shared among its targets, in slices.
///
/// Each target has one slice first. After that the next goes to the target that has been charged
/// least, and a second of fuzzing costs a target less while its slices gain coverage: as little as
/// an eighth. So time moves to where it pays, and no target is given up.
namespace reprise::campaign {

/// Less than this is not worth starting a guest for.
inline constexpr double kShortestSliceSeconds = 0.5;

/// At most one slice for each free slot, and no more time than is left.
Allotment allot_slices(AllotmentRequest request);

void note_granted(Standing& standing, double seconds);
void note_returned(Standing& standing, const SliceResult& result);

}  // namespace reprise::campaign
