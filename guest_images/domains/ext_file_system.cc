#include "guest_images/domains/ext_file_system.h"

#include <ext2fs/ext2fs.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "guest_images/contents/content_budget.h"
#include "guest_images/domains/shared_object.h"

namespace reprise {
namespace {

#define EXT2FS(name) library_.symbol<decltype(ext2fs_##name)>("ext2fs_" #name)

class ExtReader {
 public:
  ExtReader(const fs::path& disk, uint64_t offset) : disk_(disk) {
    const std::string options = fmt::format("offset={}", offset);
    io_manager manager = *library_.symbol<io_manager>("unix_io_manager");
    // Without EXT2_FLAG_RW the disk is opened for reading only.
    if (EXT2FS(open2)(disk.c_str(), options.c_str(), EXT2_FLAG_64BITS, 0, 0, manager, &system_)) {
      system_ = nullptr;
    }
  }
  ExtReader(const ExtReader&) = delete;
  ExtReader& operator=(const ExtReader&) = delete;
  ~ExtReader() {
    if (system_ != nullptr) close_(system_);
  }

  bool is_root() const {
    return system_ != nullptr && children_of(EXT2_ROOT_INO, "/").contains("etc");
  }

  void visit_below(ext2_ino_t folder, const std::string& prefix, const EntryVisitor& visit) {
    for (const auto& [name, number] : children_of(folder, prefix)) {
      const std::string path = fmt::format("{}/{}", prefix, name);
      if (path.size() >= PATH_MAX) damaged(prefix);
      if (const auto [first, is_new] = first_paths_.try_emplace(number, path); !is_new) {
        visit(path, {.mode = S_IFLNK | 0777, .contents = to_bytes(first->second)});
        continue;
      }
      ext2_inode inode{};
      if (EXT2FS(read_inode)(system_, number, &inode) != 0) damaged(path);
      FileEntry entry{.mode = inode.i_mode,
                      .uid = static_cast<uint32_t>(inode_uid(inode)),
                      .gid = static_cast<uint32_t>(inode_gid(inode))};
      budget_.add(path, S_ISDIR(entry.mode) ? 0 : EXT2_I_SIZE(&inode));
      if (S_ISDIR(entry.mode)) {
        visit(path, entry);
        visit_below(number, path, visit);
      } else if (S_ISREG(entry.mode) || S_ISLNK(entry.mode)) {
        entry.contents = contents_of(number, inode, path);
        visit(path, std::move(entry));
      }
    }
  }

 private:
  using Children = std::map<std::string, ext2_ino_t>;

  [[noreturn]] void damaged(const std::string& path) const {
    throw UsageError(fmt::format("cannot read {} on {}; check its file system with e2fsck", path,
                                 disk_.native()));
  }

  Children children_of(ext2_ino_t folder, const std::string& path) const {
    const auto add = [](ext2_dir_entry* entry, int, int, char*, void* children) {
      const std::string name(entry->name, entry->name_len & 0xff);
      if (name != "." && name != "..")
        static_cast<Children*>(children)->emplace(name, entry->inode);
      return 0;
    };
    Children children;
    if (EXT2FS(dir_iterate)(system_, folder, 0, nullptr, add, &children) != 0) damaged(path);
    return children;
  }

  Bytes contents_of(ext2_ino_t number, const ext2_inode& inode, const std::string& path) const {
    // A short link is kept where the block numbers would be.
    if (S_ISLNK(inode.i_mode) && inode.i_size < sizeof inode.i_block) {
      return to_bytes(text_of(object_bytes(inode.i_block)).substr(0, inode.i_size));
    }
    Bytes contents(inode.i_size);
    ext2_file_t file = nullptr;
    if (EXT2FS(file_open)(system_, number, 0, &file) != 0) damaged(path);
    unsigned count = 0;
    const errcode_t error = EXT2FS(file_read)(file, contents.data(), inode.i_size, &count);
    EXT2FS(file_close)(file);
    if (error != 0) damaged(path);
    return contents;
  }

  SharedObject library_{"libext2fs.so.2", "libext2fs2"};
  decltype(ext2fs_close)* close_ = EXT2FS(close);
  fs::path disk_;
  ContentBudget budget_{disk_};
  ext2_filsys system_ = nullptr;
  std::map<ext2_ino_t, std::string> first_paths_;
};

#undef EXT2FS

}  // namespace

bool visit_ext_root(const fs::path& disk, uint64_t offset, const EntryVisitor& visit) {
  ExtReader reader(disk, offset);
  if (!reader.is_root()) return false;
  reader.visit_below(EXT2_ROOT_INO, "", visit);
  return true;
}

}  // namespace reprise
