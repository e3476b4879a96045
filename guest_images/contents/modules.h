#pragma once

#include "guest_images/contents/image_tree.h"
#include "guest_images/image.h"

namespace reprise {

/// Adds the named kernel modules and those that they depend on, and returns their guest paths in
/// the order to load them. A module that is built into the kernel needs nothing.
std::vector<std::string> add_modules(ImageTree& tree, const KernelPackage& kernel,
                                     const std::vector<std::string>& names);

}  // namespace reprise
