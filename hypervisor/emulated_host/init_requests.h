#pragma once

#include "base/cpio.h"
#include "base/files.h"
#include "hypervisor/emulated_host/channel.h"

namespace reprise {

// What the emulated host's init can be asked to do; see agents/abi/host_window.h.

void request_file(Channel& init, const std::string& path, const FileEntry& file);

/// Copies the program or library `source` from this machine to `path` inside.
void request_program(Channel& init, const std::string& path, const fs::path& source);

void request_parking(Channel& init);

/// From here on, the command owns the channel.
void request_run(Channel& init, const std::vector<std::string>& command,
                 const std::vector<std::string>& environment);

}  // namespace reprise
