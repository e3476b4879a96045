#include "guest_images/domains/disk_image.h"

#include <blkid.h>
#include <unistd.h>

#include <memory>

#include "base/error.h"
#include "base/resources.h"
#include "base/subprocess.h"
#include "guest_images/contents/layers.h"
#include "guest_images/domains/ext_file_system.h"

namespace reprise {
namespace {

constexpr uint64_t kSectorBytes = 512;

/// A sparse raw copy in `folder`, unless the disk is raw itself.
fs::path raw_form_of(const DomainDisk& disk, const fs::path& folder) {
  if (disk.format == "raw") return disk.path;
  if (!find_on_path("qemu-img")) throw HostError("cannot find qemu-img; install qemu-utils");
  const CommandResult result = run_command({{"qemu-img", "convert", "-f", disk.format, "-O", "raw",
                                             fs::absolute(disk.path), folder / "raw"}});
  if (result.exit_code != 0) throw UsageError(disk.path.string() + ": " + result.errors);
  return folder / "raw";
}

/// Where a file system may begin: at the start, or in a partition.
std::vector<uint64_t> partition_offsets(const fs::path& disk) {
  std::vector<uint64_t> offsets = {0};
  const std::unique_ptr<blkid_struct_probe, decltype(&blkid_free_probe)> probe(
      blkid_new_probe_from_filename(disk.c_str()), blkid_free_probe);
  blkid_partlist list = probe ? blkid_probe_get_partitions(probe.get()) : nullptr;
  for (int i = 0; list != nullptr && i < blkid_partlist_numof_partitions(list); ++i) {
    offsets.push_back(blkid_partition_get_start(blkid_partlist_get_partition(list, i)) *
                      kSectorBytes);
  }
  return offsets;
}

void read_disk(const DomainDisk& disk, const EntryVisitor& visit) {
  const TemporaryFolder scratch(cache_folder());
  const fs::path raw = raw_form_of(disk, scratch.path());
  for (const uint64_t offset : partition_offsets(raw)) {
    if (visit_ext_root(raw, offset, visit)) return;
  }
  throw UsageError(disk.path.string() +
                   " has no ext2, ext3 or ext4 root outside LVM; export its "
                   "files as a tarball and name that as `root`");
}

}  // namespace

void visit_disk(const DomainDisk& disk, const EntryVisitor& visit) {
  if (::access(disk.path.c_str(), R_OK) != 0)
    throw UsageError("cannot read the disk " + disk.path.string() + ": " + strerror(errno));
  visit_layer_of(disk.path, [&](const EntryVisitor& keep) { read_disk(disk, keep); }, visit);
}

}  // namespace reprise
