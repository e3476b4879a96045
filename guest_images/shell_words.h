#pragma once

#include "model/words.h"

namespace reprise {

/// Splits text at blanks as a response file is split: quotes group, and a backslash escapes.
Words split_shell_words(std::string_view text);

/// The words of a file's "#!" line. None if it is no script.
Words script_interpreter(std::string_view contents);

}  // namespace reprise
