#pragma once

#include "guest_images/manifest/manifest.h"
#include "report/renderers.h"

namespace reprise {

/// The root is the top of the git work tree that the target is in, or else the working folder. The
/// category is the target's place and name, since many targets are called `fuzz`.
ScanPlace scan_place_of(const std::optional<Manifest>& manifest, const TargetIdentity& target);

}  // namespace reprise
