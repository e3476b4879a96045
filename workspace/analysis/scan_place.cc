#include "workspace/analysis/scan_place.h"

#include <cstdlib>

#include "base/resources.h"

namespace reprise {
namespace {

/// The nearest folder, from `start` upwards, that has `mark` in it.
std::optional<fs::path> folder_marked(const fs::path& start, const char* mark) {
  std::error_code unreadable;
  for (fs::path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / mark, unreadable)) return folder;
  }
  return std::nullopt;
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return (path / "").native().starts_with((folder / "").native());
}

std::string category_of(const fs::path& folder, const fs::path& root,
                        const TargetIdentity& target) {
  // A category in the file would override the one that a workflow gives, or gets from its matrix.
  if (std::getenv("GITHUB_ACTIONS") != nullptr) return "";
  // A campaign unpacks each build in another place.
  if (folder_marked(folder, ".reprise-campaign")) return target.component + "/" + target.name;
  std::error_code absent;
  if (folder == root || lies_in(folder, fs::canonical(resource_folder() / "harnesses", absent)))
    return target.name;
  return (lies_in(folder, root) ? folder.lexically_relative(root) : folder.relative_path()) /
         target.name;
}

}  // namespace

ScanPlace scan_place_of(const std::optional<Manifest>& manifest, const TargetIdentity& target) {
  std::error_code unreadable;
  const fs::path folder =
      manifest ? fs::weakly_canonical(fs::absolute(manifest->file), unreadable).parent_path()
               : fs::current_path();
  const fs::path root = folder_marked(folder, ".git").value_or(fs::current_path());
  return {root, category_of(folder, root, target)};
}

}  // namespace reprise
