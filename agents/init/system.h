#pragma once

#include "agents/init/plan.h"

namespace reprise::init {

/// Mounts /dev, /proc and /sys, and makes the console standard output and standard error.
void mount_file_systems();

/// Stops the kernel's periodic work, sets the name and the date, and loads the modules.
void configure_kernel(const Plan& plan);

/// From here on a kernel warning ends the run. Those of the boot say nothing about the target.
void make_kernel_warnings_fatal();

}  // namespace reprise::init
