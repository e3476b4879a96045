#pragma once

#include "base/files.h"

namespace reprise {

/// Warns unless the tokio that cargo has built, as `library`, is known to obey the schedule.
/// `package_id` is cargo's, and ends with the version.
void check_tokio(std::string_view package_id, const fs::path& library);

}  // namespace reprise
