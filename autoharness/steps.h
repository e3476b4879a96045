#pragma once

#include "autoharness/source.pb.h"
#include "base/files.h"

/// The steps from a C or C++ repository to fuzz targets, in the order that they run.
///
/// Each reads what the ones before it left in the folder `work`, which holds only folders and plain
/// files (some executable) and may move between steps, even to another host:
///
///   clone.git/  what git fetched. Only check_out uses it, to save the next download
///   source/     the files at the revision
///   facts       what the analysis learnt
///   build/      the only folder that the repository's own code can write to
///   targets/    one folder for each target, which needs nothing else
///
/// A step may be repeated, and then replaces its earlier results. One `work` takes one step at a
/// time. A step throws UsageError for what another attempt would not change, such as a repository
/// with no C or C++ or a host with no sandbox, and HostError for the rest.
namespace reprise {

/// Fills `source/`. Runs none of the repository's code.
proto::Checkout check_out(const fs::path& work, const proto::SourceLocation& location);

/// Runs the repository's build in the sandbox to learn how its files are compiled, ranks its
/// functions, and chooses sanitizers.
proto::SourceAnalysis analyse_source(const fs::path& work, const proto::Checkout& checkout,
                                     const proto::SourceOptions& options);

/// Finds the repository's own harnesses and writes more, which it compiles and tries in a guest.
/// The set may be empty; `dropped` and `notes` then say why. `model_key` is the value of the
/// options' model_key_variable.
proto::HarnessSet generate_harnesses(const fs::path& work, const proto::SourceAnalysis& analysis,
                                     const proto::SourceOptions& options,
                                     const std::string& model_key = "");

/// Fills `targets/`.
proto::BuiltTargets build_targets(const fs::path& work, const proto::HarnessSet& harnesses,
                                  const proto::SourceOptions& options);

/// Adds seeds from the repository's test data, and a dictionary from its source, to the target's
/// folder, where its manifest finds them. The target works without this step too.
proto::TargetMaterial add_material(const fs::path& work, const proto::BuiltTarget& target);

}  // namespace reprise
