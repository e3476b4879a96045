#pragma once

#include "base/text.h"

namespace reprise {

/// The choice that `word` is most likely a misspelling of, if any is close. Case does not count.
std::optional<std::string> nearest_word(std::string_view word, const Words& choices);

/// "did you mean `x`?" if one of `choices` is close to `word`, and otherwise the list of them.
std::string suggestion_for(std::string_view word, const Words& choices);

}  // namespace reprise
