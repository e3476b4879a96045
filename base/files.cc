#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "base/error.h"
#include "base/folder_index.h"
#include "base/log.h"
#include "base/sync.h"
#include "base/text.h"
#include "base/unfinished.h"

namespace reprise {

static Bytes read_at_most(const fs::path& path, size_t max_bytes, int open_flags) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | open_flags));
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) < 0 ||
      (!S_ISREG(status.st_mode) && ::fcntl(fd.get(), F_SETFL, 0) < 0)) {
    throw UsageError(path.string() + ": " + std::strerror(errno));
  }
  if (S_ISDIR(status.st_mode)) throw UsageError(path.string() + ": is a folder, not a file");
  // Pipes and /proc report no size, so read until a short count.
  Bytes start;
  size_t size = 0;
  for (size_t room = status.st_size + 1; size == start.size() && size < max_bytes;
       room = 2 * size + 4096) {
    start.resize(std::min(room, max_bytes));
    size += read_fully(fd.get(), std::span(start).subspan(size), path.native());
  }
  start.resize(size);
  return start;
}

Bytes read_file(const fs::path& path) { return read_at_most(path, SIZE_MAX, 0); }

Bytes read_start_of(const fs::path& path, size_t max_bytes) {
  // Opening a named pipe would wait for a writer. Reading it may wait, once there is one.
  return read_at_most(path, max_bytes, O_NONBLOCK);
}

std::vector<fs::path> folders_in(const fs::path& parent) {
  std::vector<fs::path> folders;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(parent, absent)) {
    if (entry.is_directory(absent) && !entry.path().filename().native().starts_with('.'))
      folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

std::string read_text_file(const fs::path& path) {
  return replaced(without_bom(text_of(read_file(path))), "\r\n", "\n");
}

void write_file(const fs::path& path, ByteView contents, unsigned mode) {
  UnfinishedFile file(path, mode);
  file.append(contents);
  file.finish();
}

void link_or_copy(const fs::path& from, const fs::path& to) {
  if (::link(from.c_str(), to.c_str()) < 0) copy_whole_file(from, to);
}

void publish_folder(const fs::path& path, const std::function<void(const fs::path&)>& fill) {
  if (fs::exists(path)) return;
  const TemporaryFolder temporary(fs::absolute(path).parent_path());
  const fs::path contents = temporary.path() / "contents";
  fs::create_directory(contents);
  fill(contents);
  if (!is_scratch(path)) sync_tree(contents);
  if (::rename(contents.c_str(), path.c_str()) < 0 && errno != ENOTEMPTY && errno != EEXIST) {
    throw_errno("cannot create " + path.string());
  }
  sync_name(path);
}

void make_folder_once(const fs::path& path, const std::function<void(const fs::path&)>& fill) {
  discard_if_damaged(path);
  publish_folder(path, [&](const fs::path& contents) {
    fill(contents);
    write_folder_index(contents);
  });
}

void set_aside_damaged(const fs::path& top, const fs::path& path, std::string_view why) {
  const fs::path kept = top / "damaged" / path.lexically_relative(top);
  make_folders(kept.parent_path());
  fs::remove_all(kept);
  fs::rename(path, kept);
  sync_name(kept);
  sync_name(path);
  log_warning("{}. It is set aside as {}", printable(why), printable(kept.native()));
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  remove_abandoned_work(parent);
  std::tie(path_, lock_) = make_unfinished_folder(parent);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace reprise
