#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace reprise {

/// Both functions download .deb files into `folder` through the host's apt and its sources. They
/// need no root and change nothing outside the cache. If the host's package lists are missing or
/// out of date, they fetch private ones.

/// Downloads the package that `meta_package` depends on first.
void download_package_behind(const std::string& meta_package, const fs::path& folder);

/// Downloads `names` and all that they need to run. Throws UsageError for a name that apt does not
/// know.
void download_with_dependencies(const std::vector<std::string>& names, const fs::path& folder);

}  // namespace reprise
