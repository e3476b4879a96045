#pragma once

#include <optional>

#include "base/cpio.h"
#include "base/files.h"
#include "model/target_settings.h"

namespace reprise {

struct Manifest;

/// Debian's cloud kernel, unpacked in the cache.
struct KernelPackage {
  std::string release;
  fs::path image;    ///< The bzImage.
  fs::path modules;  ///< lib/modules/RELEASE.
};

/// Downloads it on first use, without root. Never installs it.
KernelPackage kernel_package();

/// A guest ready to boot.
struct GuestImage {
  TargetSettings settings;
  FileTree files;  ///< The initramfs.
};

/// The same manifest gives the same bytes, and compiled parts are cached, so this is quick when
/// nothing changed. Throws UsageError.
GuestImage build_image(Manifest manifest, const KernelPackage& kernel);

}  // namespace reprise
