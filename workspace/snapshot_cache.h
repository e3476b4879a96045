#pragma once

#include "guest_images/image.h"
#include "snapshot/snapshot_file.h"

namespace reprise {

/// Builds the manifest's image, and boots it unless the cache has its snapshot whole. `accel` is
/// the
/// --accel flag, which is resolved in place once the build has succeeded.
SnapshotFile cached_snapshot(Manifest manifest, std::string& accel);

/// A folder in the cache with the snapshot's programs at their guest paths.
fs::path cached_sysroot(const SnapshotFile& snapshot);

}  // namespace reprise
