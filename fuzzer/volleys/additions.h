#pragma once

#include <string>

#include "base/rng.h"

namespace reprise {

/// Text to insert in a message, and where.
struct Addition {
  size_t at = 0;
  std::string text;
};

/// Adds a field called `name`, in one of the syntaxes that the message already uses: a JSON member,
/// an XML element or attribute, an HTTP header or parameter, or else one more word of its line.
/// Code that looks for a field names it, so the keywords of the code that a message reaches tell
/// what it lacks. `value` is a word that the field may take.
Addition add_field(std::string_view message, std::string_view name, std::string_view value,
                   Rng& rng);

}  // namespace reprise
