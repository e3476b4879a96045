#pragma once

#include <set>

#include "base/files.h"

namespace reprise::campaign {

/// Writes the folders and plain files below `folder` as a tar file, compressed with zstd. Links are
/// neither followed nor kept. `left_out` names entries at the top.
void pack_folder(const fs::path& folder, const fs::path& archive,
                 const std::set<std::string>& left_out = {});

/// Adds an archive's files to `folder`, in place of those with the same names. Throws HostError
/// for an entry that is no folder or plain file, or whose path could lead anywhere else.
void unpack_folder(const fs::path& archive, const fs::path& folder);

}  // namespace reprise::campaign
