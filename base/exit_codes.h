#pragma once

namespace reprise {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
/// Nothing was found, but the target was not really tested, or missed a coverage goal.
inline constexpr int kExitNotTested = 3;
inline constexpr int kExitFinding = 77;

}  // namespace reprise
