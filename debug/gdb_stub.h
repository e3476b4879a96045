#pragma once

#include "base/files.h"
#include "debug/remote_connection.h"
#include "model/debuggee.h"

namespace reprise {

/// Waits for gdb.
using GdbConnector = std::function<RemoteConnection()>;

/// Connects to gdb and lets it move through a run until it detaches. `outcome` is how that run
/// ends, and `sysroot` holds the guest's programs. gdb sees the process at fault, and can change
/// nothing.
void serve_gdb(const GdbConnector& connect, Debuggee& debuggee, const Outcome& outcome,
               const fs::path& sysroot);

}  // namespace reprise
