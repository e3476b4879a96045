#pragma once

#include "base/files.h"
#include "campaign/messages.h"
#include "model/fuzzer_stats.h"

namespace reprise::campaign {

/// Writes `fuzzer_stats`, `plot_data` and `run.json` as if one command had made the slices, one
/// after another. There must be a slice. Returns the statistics.
FuzzerStats join_slices(const std::vector<SliceRecord>& slices, uint32_t run, size_t corpus_entries,
                        const fs::path& output);

}  // namespace reprise::campaign
