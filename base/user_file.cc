#include "base/user_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/error.h"

namespace reprise {
namespace {

void check_file_limit(const fs::path& path, const FileLimit& limit) {
  struct stat status{};
  if (::stat(path.c_str(), &status) < 0) return;  // Reading it will say why.
  if ((S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) && path != "/dev/null") {
    throw UsageError(fmt::format("{}: is a device, not {}", path.native(), limit.kind));
  }
  if (static_cast<uint64_t>(status.st_size) > limit.max_mib << 20) {
    throw UsageError(fmt::format("{}: has {} bytes, and {} may have {} MiB at most", path.native(),
                                 status.st_size, limit.kind, limit.max_mib));
  }
}

}  // namespace

Bytes read_user_file(const fs::path& path, const FileLimit& limit) {
  check_file_limit(path, limit);
  return read_file(path);
}

std::string read_user_text(const fs::path& path, const FileLimit& limit) {
  check_file_limit(path, limit);
  std::string text = read_text_file(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw UsageError(path.string() + ": is in UTF-16; save it as UTF-8");
  }
  return text;
}

}  // namespace reprise
