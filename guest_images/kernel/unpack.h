#pragma once

#include "base/files.h"

namespace reprise {

/// The ELF file inside a bzImage. Loading it directly spares the guest the decompression.
Bytes unpack_kernel(const fs::path& bzimage);

}  // namespace reprise
