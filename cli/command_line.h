#pragma once

#include "cli/command.h"

namespace reprise {

/// Parses `words` (without the program's name), runs the command that they name and returns its
/// exit code. Handles --help and --version. Throws UsageError if the words do not parse.
int run_command_line(const std::vector<Command>& commands, const std::vector<std::string>& words);

}  // namespace reprise
