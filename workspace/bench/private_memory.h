#pragma once

#include <vector>

#include "base/subprocess.h"

namespace reprise {

/// Runs a command to its end, and returns the private memory of it and its children in MiB, sampled
/// five times a second. Throws HostError if it fails.
std::vector<double> sample_private_memory(SpawnOptions options);

}  // namespace reprise
