#pragma once

#include "report/report.h"

namespace reprise {

/// The plot_data in an output folder, thinned to at most `most_points`. Each point's speed is that
/// since the one before it.
std::vector<ProgressPoint> read_progress(const fs::path& folder, size_t most_points);

/// From fuzzer_stats and, unless it is null, the run's record. Without one, the figures are those
/// of all runs on the folder.
RunSummary summarise_run(const fs::path& folder, const RunRecord* record);

/// The record in `folder`, if it is that of the run which wrote fuzzer_stats.
std::optional<RunRecord> record_of_last_run(const fs::path& folder);

/// For a run without a record: its name, and the label "unknown".
TargetIdentity unrecorded_target(const fs::path& folder);

/// In order of name.
std::vector<fs::path> finding_folders(const fs::path& folder);

}  // namespace reprise
