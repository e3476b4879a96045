#pragma once

#include "autoharness/source_facts.pb.h"
#include "autoharness/text.h"
#include "base/files.h"

namespace reprise::source {

/// One run of a compiler by a repository's build.
struct CompilerCall {
  fs::path folder;
  bool is_cxx = false;
  Words arguments;  ///< Without the compiler's name.
};

/// The calls in a compile_commands.json; none if it is not one.
std::vector<CompilerCall> parse_compile_commands(std::string_view json);

/// One unit for each source file in a call, made when the repository was at `root`.
///
/// A unit keeps only the flags that decide what the source means: macros, include paths, the
/// standard and the like, with paths relative to the repository. So no flag of the repository's can
/// load a plug-in or name an output.
std::vector<facts::Unit> units_of(const CompilerCall& call, const fs::path& root);

/// The libraries that a link command or a build file names, as "-lNAME".
Words libraries_named(std::string_view text);

}  // namespace reprise::source
