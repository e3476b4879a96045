#pragma once

#include "base/fd.h"

namespace reprise {

/// A sparse file in memory. `name` shows in /proc and in errors.
Fd memory_file(const char* name, uint64_t size = 0);

/// The two ends of a stream.
std::pair<Fd, Fd> connected_sockets();

}  // namespace reprise
