#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"

namespace reprise {

/// The file that the absolute `path` names when `root` is "/". Symbolic links and ".." cannot lead
/// out of `root`. Empty if there is no such file.
std::optional<fs::path> resolve_under(const fs::path& root, const fs::path& path);

struct SharedLibrary {
  std::string name;  ///< As DT_NEEDED or PT_INTERP spells it.
  std::string path;  ///< Where the loader opens it: absolute, without the root.
  fs::path file;     ///< Where to read it on this machine, with links resolved.
  bool is_interpreter = false;
};

struct LibrarySearch {
  /// Each place is tried under every root in turn, as if they were laid over each other.
  std::vector<fs::path> roots = {"/"};
  std::vector<std::string> library_path;  ///< As LD_LIBRARY_PATH.
  std::set<std::string>
      provided;  ///< DT_NEEDED names that the caller has, with all that they need.
};

/// The interpreter of `program` and every library that it would load at start-up, each once, in
/// load order. Nothing is run. `program` may be a library itself; `path` is where it lies under
/// the roots, which decides $ORIGIN. Throws UsageError naming a library that is missing.
std::vector<SharedLibrary> shared_libraries(ByteView program, const std::string& path,
                                            const LibrarySearch& search = {});

}  // namespace reprise
