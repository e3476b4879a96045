#pragma once

#include "guest_images/manifest/manifest.h"

namespace reprise {

/// Compiles and links a [[build]] entry in `folder`, and returns the result, which lies alone in a
/// folder of the cache under its guest file name. A step runs only if its command, the compiler or
/// a file that it read has changed. Throws UsageError with the compiler's messages.
fs::path build_cached(const BuildRecipe& recipe, const fs::path& folder,
                      const std::vector<fs::path>& library_folders);

}  // namespace reprise
