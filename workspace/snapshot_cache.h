#pragma once

#include <functional>

#include "executor/engine.h"
#include "guest_images/image.h"
#include "snapshot/snapshot_file.h"

namespace reprise {

/// The image's snapshot in the cache. If it is not there, or is damaged, `engine()` boots it.
SnapshotFile cached_snapshot(const GuestImage& image, const KernelPackage& kernel,
                             const std::function<Engine&()>& engine);

/// A folder in the cache with the snapshot's programs at their guest paths.
fs::path cached_sysroot(const SnapshotFile& snapshot);

}  // namespace reprise
