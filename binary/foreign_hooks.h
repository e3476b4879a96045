#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace reprise {

inline constexpr size_t kHookCallBytes = 5;

/// The file offsets of the calls of SanitizerCoverage's hooks that lie in foreign Rust code: code
/// that comes from a foreign source file, as do all the functions that it is inlined into.
///
/// `program` is not changed, but libelf does not promise that. `name` is for error messages.
std::vector<uint64_t> find_foreign_hooks(Bytes& program, const std::string& name,
                                         const std::function<bool(std::string_view)>& is_foreign);

}  // namespace reprise
