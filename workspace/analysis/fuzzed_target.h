#pragma once

#include "guest_images/manifest/manifest.h"
#include "report/report.h"

namespace reprise {

/// A TARGET that means the same from any working folder.
std::string absolute_target(const std::string& target);

/// Nothing for a snapshot. Throws UsageError if `target` is no TARGET at all.
std::optional<Manifest> manifest_of(const std::string& target);

std::string name_of_target(const std::string& target);

/// Throws UsageError if a target of another name was fuzzed into `folder`.
void refuse_other_target(const fs::path& folder, const std::string& target);

/// The TARGET that was fuzzed into `folder`, if it is still there. `record` is null for a folder
/// of a release that kept none; its command line then tells.
std::optional<std::string> find_fuzzed_target(const fs::path& folder, const RunRecord* record);

/// The snapshot that was fuzzed into `folder`, if the folder has it.
std::optional<fs::path> find_fuzzed_snapshot(const fs::path& folder, const RunRecord* record);

/// "" if it is missing.
std::string modification_time(const fs::path& file);

}  // namespace reprise
