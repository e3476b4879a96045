#pragma once

#include <map>
#include <string>

#include "base/bytes.h"

namespace reprise {

/// One entry of a file tree held in memory.
struct FileEntry {
  uint32_t mode = 0100644;  ///< st_mode: type and permissions.
  Bytes contents;           ///< For a symbolic link, its target.
  uint32_t device_major = 0;
  uint32_t device_minor = 0;
  uint32_t uid = 0;
  uint32_t gid = 0;
};

/// By absolute path. Parent folders need no entry of their own.
using FileTree = std::map<std::string, FileEntry>;

/// An initramfs (cpio "newc"), without time stamps: one tree, one archive.
Bytes write_cpio(const FileTree& tree);

}  // namespace reprise
