#pragma once

#include "autoharness/build/sandbox.h"
#include "autoharness/source_facts.pb.h"

/// Running a repository's own build.
namespace reprise::source {

/// Where a build.sh leaves its fuzzers, relative to the repository's copy.
inline constexpr std::string_view kScriptOutput = ".reprise/out";

/// Gives the sandbox a copy of the repository's files, without the products of earlier builds.
void copy_for_build(const fs::path& files, const Sandbox& sandbox);

/// Tries a build.sh, CMake, Make and a compile_commands.json in turn, until one shows how the
/// library's files are compiled, and else takes the files as they lie. Returns facts without
/// functions.
facts::Facts learn_build(const Sandbox& sandbox, const std::string& script_sanitizers,
                         Words& notes);

/// Runs a build.sh as OSS-Fuzz would, with `reprise cc` as its compiler. `sanitizers` may be
/// "coverage".
Finished run_build_script(const Sandbox& sandbox, const std::string& script,
                          const std::string& sanitizers);

}  // namespace reprise::source
