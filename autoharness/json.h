#pragma once

#include "autoharness/text.h"

namespace reprise::source {

/// The string at a path of keys in a JSON document, taking the first item of each array on the way.
/// Empty if there is none.
std::string json_text(std::string_view document, Choices path);

/// A JSON string, in quotes.
std::string json_quoted(std::string_view text);

}  // namespace reprise::source
