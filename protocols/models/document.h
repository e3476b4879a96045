#pragma once

#include "protocols/models/schema.h"

namespace reprise {

enum class Syntax { json, yaml };

/// A document that meets `schema`; without one, a small object.
std::string generate_document(Syntax syntax, const Schema& schema, Values& values);

/// Changes, adds, drops or repeats one value, and leaves the rest of the text as it is.
void mutate_document(std::string& text, Syntax syntax, const Schema& schema, std::string_view donor,
                     Values& values);

}  // namespace reprise
