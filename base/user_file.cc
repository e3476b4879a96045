#include "base/user_file.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace reprise {

Bytes read_user_file(const fs::path& path, const FileLimit& limit) {
  const uint64_t max_bytes = limit.max_mib << 20;
  std::error_code no_size;
  if (fs::file_size(path, no_size) <= max_bytes || no_size) {
    Bytes contents = read_start_of(path, max_bytes + 1);
    if (contents.size() <= max_bytes) return contents;
  }
  throw UsageError(fmt::format("{}: is larger than {} MiB, the limit for {}", path.native(),
                               limit.max_mib, limit.kind));
}

std::string read_user_text(const fs::path& path, const FileLimit& limit) {
  const Bytes contents = read_user_file(path, limit);
  std::string_view raw = text_of(contents);
  if (raw.starts_with("\xff\xfe") || raw.starts_with("\xfe\xff")) {
    throw UsageError(path.string() + ": is in UTF-16; save it as UTF-8");
  }
  std::string text = replaced(without_bom(raw), "\r\n", "\n");
  if (raw.find('\n') == std::string_view::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

bool has_name_ignoring_case(const fs::path& path, const char* name) {
  return ::strcasecmp(path.filename().c_str(), name) == 0;
}

fs::path file_ignoring_case(const fs::path& folder, const char* name) {
  std::error_code unreadable;
  if (fs::exists(folder / name, unreadable)) return folder / name;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    if (has_name_ignoring_case(entry.path(), name)) return entry.path();
  }
  return folder / name;
}

}  // namespace reprise
