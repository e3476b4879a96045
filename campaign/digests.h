#pragma once

#include <string>

#include "base/files.h"

namespace reprise::campaign {

/// Each gives 64 lower-case hex digits.
std::string sha256_of(std::string_view text);
std::string sha256_of_file(const fs::path& file);
std::string hmac_sha256_of(std::string_view key, std::string_view text);

/// The time taken tells nothing of where the two differ, nor of the secret's length. An empty
/// secret matches nothing.
bool matches_secret(std::string_view offered, std::string_view secret);

}  // namespace reprise::campaign
