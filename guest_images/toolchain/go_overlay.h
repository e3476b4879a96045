#pragma once

#include "base/files.h"

namespace reprise {

struct GoToolchain {
  std::string version;  ///< "go1.26.8"
  fs::path root;
  fs::path module_cache;
};

/// A toolchain with agents/go laid over its standard library. Its own files stay as they are.
struct GoOverlay {
  fs::path root;     ///< The GOROOT to build with.
  std::string json;  ///< For go's -overlay.
};

/// Makes it in the cache. Throws UsageError unless the release is one that the edits fit.
GoOverlay overlay_for(const GoToolchain& toolchain);

}  // namespace reprise
