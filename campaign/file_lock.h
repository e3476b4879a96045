#pragma once

#include "base/files.h"

namespace reprise::campaign {

/// An exclusive lock that lasts as long as the descriptor, or an empty Fd if someone else has it.
/// Makes the file and its folders. Throws UsageError if it cannot.
Fd try_lock_file(const fs::path& file);

}  // namespace reprise::campaign
