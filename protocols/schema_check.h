#pragma once

#include "protocols/json.h"

namespace reprise {

/// How `value` breaks `schema`, such as "$.pets[].id is not of type integer"; empty if it does not.
///
/// The text depends on the schema alone, so it can name a finding. `root` resolves references.
/// Where a keyword is not understood (pattern, format, not, if), the value passes.
std::string schema_violation(const Json& value, const Json& schema, const Json& root);

/// Whether schema_violation leaves out no keyword that applies to `value`, and the schema declares
/// all of it.
bool is_wholly_checked(const Json& value, const Json& reference, const Json& root);

/// Strings that have the format, with `|` between them. Empty for an unknown one.
std::string_view samples_of_format(std::string_view format);

}  // namespace reprise
