#pragma once

#include "guest_images/contents/archives.h"
#include "guest_images/domains/libvirt_domain.h"

namespace reprise {

/// Visits the files of the root file system on `disk`: the first ext2, ext3 or ext4 that has /etc,
/// on the whole disk or in an MBR or GPT partition. Nothing is mounted, and the disk is only read.
/// Throws UsageError if there is none.
void visit_disk(const DomainDisk& disk, const EntryVisitor& visit);

}  // namespace reprise
