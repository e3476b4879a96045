#pragma once

#include <string>

#include "base/files.h"

namespace reprise {

/// A dictionary drawn from the target itself: the likely keywords in the programs, and in the
/// instrumented libraries, among `loaded`. Those are guest paths, which `sysroot` holds.
std::vector<Bytes> strings_of_programs(const fs::path& sysroot,
                                       const std::vector<std::string>& loaded);

}  // namespace reprise
