#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "base/bytes.h"
#include "base/fd.h"

namespace reprise {

namespace fs = std::filesystem;

/// Throws UsageError, naming the file, if it is missing, a folder or unreadable.
Bytes read_file(const fs::path& path);

/// The first `max_bytes` of a file, however large or endless it is. A named pipe that nobody writes
/// to is empty. Throws UsageError, naming the file, if it is missing, a folder or unreadable.
Bytes read_start_of(const fs::path& path, size_t max_bytes);

/// In order, without hidden ones. None if `parent` cannot be read.
std::vector<fs::path> folders_in(const fs::path& parent);

/// A file that people type: read_file without a byte-order mark and with CRLF turned into LF.
std::string read_text_file(const fs::path& path);

/// Readers see the old file or the whole new one, never a part, and the new one is on the disk when
/// this returns. Makes missing parent folders. Nothing inside a TemporaryFolder is synced.
void write_file(const fs::path& path, ByteView contents, unsigned mode = 0644);

/// Gives `from` a second name, by a hard link where the file system allows and else by a copy.
void link_or_copy(const fs::path& from, const fs::path& to);

/// Has `fill` populate a new folder, which then appears whole at `path`, and on the disk. A folder
/// that is already there stays as it is. Safe when several processes do this at once.
void publish_folder(const fs::path& path, const std::function<void(const fs::path&)>& fill);

/// The same for a folder of the cache. It gets an index of its files, and is made again if it no
/// longer matches that.
void make_folder_once(const fs::path& path, const std::function<void(const fs::path&)>& fill);

/// Moves `path`, which lies in `top`, to the same place under `top`/damaged, and says why.
void set_aside_damaged(const fs::path& top, const fs::path& path, std::string_view why);

/// A folder that is removed, with its contents, on destruction.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Fd lock_;  ///< Marks it as in use; see base/unfinished.h.
};

}  // namespace reprise
