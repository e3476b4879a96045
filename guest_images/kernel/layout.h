#pragma once

#include "agents/abi/monitor.h"
#include "base/bytes.h"
#include "guest_images/kernel/kallsyms.h"

namespace reprise {

/// Where this kernel keeps what the monitor and the host read. Throws HostError if a part is
/// missing.
reprise_kernel_layout read_kernel_layout(ByteView btf_section, const Kallsyms& symbols);

}  // namespace reprise
