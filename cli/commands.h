#pragma once

#include "cli/command.h"

namespace reprise {

// NAME_command() is defined in cli/NAME_command.cc and listed in cli/main.cc.
Command cc_command();
Command cxx_command();
Command targets_command();

}  // namespace reprise
