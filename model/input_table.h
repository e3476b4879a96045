#pragma once

#include <string>

#include "base/files.h"

namespace reprise {

/// The TargetSettings::input_spec of a harness that plays scripts, and can print their grammar.
inline constexpr std::string_view kScriptInputSpec = R"({"protocol":"script"})";

/// Checks a manifest's [input] table, given as JSON, and reads in the files that it names. The
/// result is a TargetSettings::input_spec. Throws UsageError, naming the manifest.
std::string resolve_input_table(std::string_view table_json, const fs::path& manifest);

}  // namespace reprise
