#pragma once

#include "base/text.h"

namespace reprise {

/// They differ between single quotes, where only a response file has escapes.
enum class Quoting { shell, response_file };

/// Splits text at blanks, with no expansion: quotes group, and a backslash escapes.
Words split_shell_words(std::string_view text, Quoting quoting = Quoting::shell);

/// The words of a file's "#!" line. None if it is no script.
Words script_interpreter(std::string_view contents);

}  // namespace reprise
