#pragma once

#include "guest_images/contents/archives.h"

namespace reprise {

/// If an ext2, ext3 or ext4 file system with an /etc begins at `offset` in a raw disk, visits its
/// files as visit_archive would and returns true. Throws UsageError if it is damaged.
bool visit_ext_root(const fs::path& disk, uint64_t offset, const EntryVisitor& visit);

}  // namespace reprise
