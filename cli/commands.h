#pragma once

#include "cli/command.h"

namespace reprise {

// NAME_command() is defined in cli/NAME_command.cc and listed in cli/main.cc.

}  // namespace reprise
