#pragma once

#include "guest_images/contents/archives.h"

namespace reprise {

/// The .deb files in `folder`, sorted.
std::vector<fs::path> deb_files_in(const fs::path& folder);

/// Visits what is in one part of a package: "control" or "data".
void visit_deb(const fs::path& deb, const std::string& part, const EntryVisitor& visit);

}  // namespace reprise
