#pragma once

#include "base/files.h"
#include "model/code_blocks.h"
#include "model/target_settings.h"

namespace reprise {

/// The blocks worth watching in a guest: those of `loaded` (Engine::loaded_code) and of the command
/// that its driver starts, but not of instrumented files, our own agents or the C and C++ runtime.
std::vector<CodeBlocks> blocks_to_watch(const TargetSettings& target, const fs::path& sysroot,
                                        const std::vector<std::string>& loaded);

}  // namespace reprise
