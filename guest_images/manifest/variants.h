#pragma once

#include "model/toml/table.h"

namespace reprise {

/// The keys of [variants], in the order written.
Words variant_names(const fs::path& file, const TomlValue& document);

/// The document as `variant` sees it: each {{variable}} replaced, [variables] and [variants] gone,
/// and `name` set. An empty `variant` picks the first, if there are any.
TomlValue select_variant(const fs::path& file, TomlValue document, std::string variant);

}  // namespace reprise
