#pragma once

#include "base/files.h"
#include "model/workload.h"

namespace reprise {

/// Checks a manifest's [input] table, given as JSON, and reads in the files that it names.
/// Throws UsageError, naming the manifest.
Workload resolve_input_table(std::string_view table_json, const fs::path& manifest);

}  // namespace reprise
