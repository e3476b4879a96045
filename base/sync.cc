#include "base/sync.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/text.h"
#include "base/unfinished.h"

namespace reprise {
namespace {

/// Empty for what may be written but not read, which cannot be synced.
Fd open_to_sync(const fs::path& path) {
  Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd && errno != EACCES) throw_errno("cannot sync " + path.string());
  return fd;
}

}  // namespace

void sync_path(const fs::path& path) {
  if (const Fd fd = open_to_sync(path)) sync_contents(fd.get(), path);
}

bool is_scratch(const fs::path& path) { return contains(path.native(), kUnfinishedPrefix); }

void start_sync(int fd) { ::sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE); }

void sync_contents(int fd, const fs::path& path) {
  // Some file systems have nothing to sync a folder with.
  if (::fsync(fd) < 0 && errno != EINVAL) throw_errno("cannot write " + path.string());
}

void sync_name(const fs::path& path) {
  if (!is_scratch(path)) sync_path(fs::absolute(path).parent_path());
}

void sync_tree(const fs::path& path) {
  std::vector<fs::path> parts;
  if (fs::is_directory(path)) {
    for (const auto& entry : fs::recursive_directory_iterator(path)) {
      if (!entry.is_symlink() && (entry.is_regular_file() || entry.is_directory()))
        parts.push_back(entry.path());
    }
  }
  parts.push_back(path);
  for (const fs::path& part : parts) start_sync(open_to_sync(part).get());
  for (const fs::path& part : parts) sync_path(part);
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> missing;
  for (fs::path part = fs::absolute(folder); part.has_relative_path() && !fs::exists(part, error);
       part = part.parent_path()) {
    missing.push_back(part);
  }
  fs::create_directories(folder, error);
  if (error) throw HostError("cannot create " + folder.string() + ": " + error.message());
  for (const fs::path& part : missing) sync_name(part);
}

}  // namespace reprise
