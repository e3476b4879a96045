#include "guest_images/domains/disk_image.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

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

/// Zeros beyond the end of the disk.
std::array<uint8_t, kSectorBytes> read_sector(const Fd& disk, uint64_t offset) {
  std::array<uint8_t, kSectorBytes> sector{};
  if (::pread(disk.get(), sector.data(), sector.size(), static_cast<off_t>(offset)) < 0) return {};
  return sector;
}

/// Where a file system may begin. A wrong guess does no harm: no superblock is found there.
std::vector<uint64_t> partition_offsets(const Fd& disk) {
  std::vector<uint64_t> offsets = {0};
  const auto add = [&](uint64_t sector) {
    if (sector != 0) offsets.push_back(sector * kSectorBytes);
  };
  const auto gpt = read_sector(disk, kSectorBytes);
  if (text_of(gpt).starts_with("EFI PART")) {
    const uint64_t table = load<uint64_t>(&gpt[72]) * kSectorBytes;
    const uint64_t entry_bytes = load<uint32_t>(&gpt[84]);
    for (uint32_t i = 0; i < std::min(load<uint32_t>(&gpt[80]), 256U); ++i) {
      add(load<uint64_t>(&read_sector(disk, table + i * entry_bytes)[32]));
    }
  } else {
    const auto mbr = read_sector(disk, 0);
    for (size_t entry = 446; entry < 510; entry += 16) add(load<uint32_t>(&mbr[entry + 8]));
  }
  return offsets;
}

Fd open_disk(const fs::path& path) {
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw UsageError("cannot read the disk " + path.string() + ": " + strerror(errno));
  return file;
}

void read_disk(const DomainDisk& disk, const EntryVisitor& visit) {
  const TemporaryFolder scratch(cache_folder());
  const fs::path raw = raw_form_of(disk, scratch.path());
  for (const uint64_t offset : partition_offsets(open_disk(raw))) {
    if (visit_ext_root(raw, offset, visit)) return;
  }
  throw UsageError(disk.path.string() +
                   " has no ext2, ext3 or ext4 root outside LVM and logical partitions; export its "
                   "files as a tarball and name that as `root`");
}

}  // namespace

void visit_disk(const DomainDisk& disk, const EntryVisitor& visit) {
  open_disk(disk.path);
  visit_layer_of(disk.path, [&](const EntryVisitor& keep) { read_disk(disk, keep); }, visit);
}

}  // namespace reprise
