#pragma once

#include "cli/command.h"

namespace reprise {

/// A program's `main`. Runs the command that the arguments name and returns its exit code, or
/// prints its error and returns the code for that. Handles --help and --version.
int run_command_line(const std::vector<Command>& commands, int argc, char** argv);

}  // namespace reprise
