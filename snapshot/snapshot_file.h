#pragma once

#include <array>
#include <map>

#include "base/file_contents.h"
#include "base/files.h"
#include "base/mapping.h"
#include "snapshot/saved_ram.h"
#include "snapshot/snapshot.h"

namespace reprise {

inline constexpr uint32_t kSnapshotVersion = 1;

/// The guest's programs and libraries by guest path. A snapshot carries them for their symbols.
using GuestPrograms = std::map<std::string, FileContents>;

/// The file is "REPRSNAP", a 32-bit version and a 32-bit zero, then the stored size and the XXH64
/// of each of three zstd frames, then the frames: a SnapshotHeader, the pages that it lists, and
/// GuestFiles (model/snapshot.proto). Numbers are little-endian.
void write_snapshot(const fs::path& path, const Snapshot& snapshot, const GuestPrograms& programs);

/// Whether the file is named or starts like a snapshot, of any version and in any condition.
bool looks_like_snapshot(const fs::path& path);

/// A snapshot file whose checksums hold. Every member throws UsageError, naming the file, if it is
/// missing, truncated, corrupt or of a newer version.
class SnapshotFile {
 public:
  explicit SnapshotFile(fs::path path);

  const fs::path& path() const { return path_; }
  uint64_t file_bytes() const { return bytes_.size(); }
  /// Names it by content.
  const std::string& id() const { return id_; }
  /// Everything but RamImage::contents.
  const Snapshot& header() const { return header_; }

  SavedRam read_ram() const;
  GuestPrograms read_programs() const;

 private:
  enum Part { kHeader, kRam, kPrograms, kPartCount };
  [[noreturn]] void refuse(std::string_view cause) const;
  void find_parts();
  void read_header();
  Bytes unpack(Part part, uint64_t most_bytes) const;

  fs::path path_;
  Mapping mapping_;
  ByteView bytes_;
  std::array<std::pair<size_t, size_t>, kPartCount> parts_;  ///< Offset and size.
  std::string id_;
  Snapshot header_;
};

}  // namespace reprise
