#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/file_contents.h"

namespace reprise {

/// One entry of a file tree.
struct FileEntry {
  uint32_t mode = 0100644;  ///< st_mode: type and permissions.
  FileContents contents;    ///< For a symbolic link, its target.
  uint32_t device_major = 0;
  uint32_t device_minor = 0;
  uint32_t uid = 0;
  uint32_t gid = 0;
};

/// By absolute path. Parent folders need no entry of their own.
using FileTree = std::map<std::string, FileEntry>;

/// An initramfs (cpio "newc"), without time stamps: one tree, one archive.
Bytes write_cpio(const FileTree& tree);

/// The same, piece by piece. It reads no contents itself, so counting the bytes is cheap.
void write_cpio(const FileTree& tree, const std::function<void(ByteView)>& sink);

/// Equal for trees with equal archives.
std::string tree_key(const FileTree& tree);

}  // namespace reprise
