// Reading files that people name. docs/limits.md states each limit.
#pragma once

#include "base/files.h"

namespace reprise {

struct FileLimit {
  std::string_view kind;  ///< Such as "a dictionary".
  uint64_t max_mib = 0;
};

/// read_file, but a file over the limit, or an endless device, is a UsageError and is not read.
Bytes read_user_file(const fs::path& path, const FileLimit& limit);

/// The same for read_text_file. UTF-16 is refused by name.
std::string read_user_text(const fs::path& path, const FileLimit& limit);

}  // namespace reprise
