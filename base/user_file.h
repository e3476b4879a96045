// Reading files that people name. docs/limits.md states each limit.
#pragma once

#include "base/files.h"

namespace reprise {

struct FileLimit {
  std::string_view kind;  ///< Such as "a dictionary".
  uint64_t max_mib = 0;
};

/// All of a file. One that is over the limit is a UsageError.
Bytes read_user_file(const fs::path& path, const FileLimit& limit);

/// The same without a byte-order mark, and with LF for each line's end. UTF-16 is refused.
std::string read_user_text(const fs::path& path, const FileLimit& limit);

/// Whether the last part of `path` is `name`, in capitals or not, as Windows and macOS would have
/// it.
bool has_name_ignoring_case(const fs::path& path, const char* name);

/// `folder / name` or, if only that exists, the file in `folder` with that name in other letters.
fs::path file_ignoring_case(const fs::path& folder, const char* name);

}  // namespace reprise
