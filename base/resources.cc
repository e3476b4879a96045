#include "base/resources.h"

#include <cstdlib>

#include "base/error.h"

namespace reprise {

fs::path own_executable() { return fs::read_symlink("/proc/self/exe"); }

fs::path resource_folder() {
  const fs::path folder = own_executable().parent_path();
  for (const fs::path& prefix : {folder, folder.parent_path()}) {
    if (fs::is_directory(prefix / "lib/reprise")) return prefix / "lib/reprise";
  }
  throw HostError("cannot find lib/reprise near " + folder.string() + "; run scripts/build");
}

fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return fs::absolute(cache) / "reprise";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home != '\0') return fs::absolute(home) / ".cache/reprise";
  throw UsageError("set XDG_CACHE_HOME or HOME to say where the cache belongs");
}

}  // namespace reprise
