#pragma once

#include "workspace/analysis/builds.h"

namespace reprise {

/// The guest paths of the programs and libraries under `sysroot` that `reprise cc` built.
std::vector<std::string> instrumented_programs(const fs::path& sysroot);

/// What built them, by their own account.
std::vector<std::string> compilers_of(OpenBuild& build);

/// Whether any program or library of the guest does.
bool defines_symbol(OpenBuild& build, std::string_view name);

bool uses_leak_sanitizer(OpenBuild& build);

/// Whether `manifest` gives the same instrumented programs. Builds them unless they are cached.
bool has_same_programs(const Manifest& manifest, const fs::path& sysroot);

}  // namespace reprise
