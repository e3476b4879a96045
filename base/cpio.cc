#include "base/cpio.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include <memory>
#include <set>

#include "base/error.h"

namespace reprise {
namespace {

/// An exception must not pass through libarchive, so it waits here.
struct CpioOutput {
  const std::function<void(ByteView)>& sink;
  std::exception_ptr failure;
};

la_ssize_t append_output(archive* /*writer*/, void* context, const void* data, size_t size) {
  auto& output = *static_cast<CpioOutput*>(context);
  try {
    if (!output.failure) output.sink({static_cast<const uint8_t*>(data), size});
  } catch (...) {
    output.failure = std::current_exception();
  }
  return static_cast<la_ssize_t>(size);
}

void write_entry(archive* writer, const std::string& path, const FileEntry& file) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  const bool regular = S_ISREG(file.mode);
  archive_entry_copy_pathname(entry.get(), path.c_str() + 1);
  archive_entry_set_mode(entry.get(), file.mode);
  archive_entry_set_uid(entry.get(), file.uid);
  archive_entry_set_gid(entry.get(), file.gid);
  archive_entry_set_nlink(entry.get(), 1);
  archive_entry_set_size(entry.get(), regular ? static_cast<la_int64_t>(file.contents.size()) : 0);
  archive_entry_set_rdevmajor(entry.get(), file.device_major);
  archive_entry_set_rdevminor(entry.get(), file.device_minor);
  if (S_ISLNK(file.mode)) {
    archive_entry_copy_symlink(entry.get(), std::string(text_of(file.contents)).c_str());
  }
  if (archive_write_header(writer, entry.get()) < ARCHIVE_WARN ||
      (regular && archive_write_data(writer, file.contents.data(), file.contents.size()) < 0)) {
    throw HostError("cannot archive " + path + ": " + archive_error_string(writer));
  }
}

}  // namespace

void write_cpio(const FileTree& tree, const std::function<void(ByteView)>& sink) {
  CpioOutput output{sink};
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  archive_write_set_format_cpio_newc(writer.get());
  archive_write_set_bytes_per_block(writer.get(), 0);
  archive_write_open(writer.get(), &output, nullptr, append_output, nullptr);
  std::set<std::string> implied;
  for (const auto& [path, file] : tree) {
    for (size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
      const std::string parent = path.substr(0, end);
      if (!tree.contains(parent) && implied.insert(parent).second) {
        write_entry(writer.get(), parent, {.mode = S_IFDIR | 0755});
      }
    }
    write_entry(writer.get(), path, file);
  }
  archive_write_close(writer.get());
  if (output.failure) std::rethrow_exception(output.failure);
}

Bytes write_cpio(const FileTree& tree) {
  Bytes archive;
  write_cpio(tree,
             [&](ByteView piece) { archive.insert(archive.end(), piece.begin(), piece.end()); });
  return archive;
}

std::string tree_key(const FileTree& tree) {
  ContentKey key;
  for (const auto& [path, file] : tree) {
    const uint64_t facts[] = {file.mode, file.device_major,    file.device_minor,   file.uid,
                              file.gid,  file.contents.size(), file.contents.hash()};
    key.add(path).add(object_bytes(facts));
  }
  return key.hex();
}

}  // namespace reprise
