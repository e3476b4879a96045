#pragma once

#include "fuzzer/corpus/output_folder.h"
#include "protocols/models/input_model.h"

namespace reprise {

/// `path` itself if it is a file; else the files below it in a fixed order, less hidden ones. For
/// the output folder of a fuzzer, at any depth, its queue. Throws UsageError if it cannot be read.
std::vector<fs::path> list_input_files(const fs::path& path);

/// The distinct test cases in `paths`. An input that is too long is cut, with a warning. With a
/// model, which may be null, files go through it, and unusable or long ones are left out instead,
/// and counted in `*unusable`.
std::vector<NamedTestcase> load_seeds(std::span<const fs::path> paths, size_t max_input_bytes,
                                      const InputModel* model, size_t* unusable = nullptr);

}  // namespace reprise
