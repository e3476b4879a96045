#pragma once

#include "cli/command.h"

namespace reprise::campaign {

Command auto_command();
Command campaign_command();

}  // namespace reprise::campaign
