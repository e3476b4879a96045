#pragma once

#include <cstdint>
#include <string>

namespace reprise::source {

/// What a function of the C or C++ library does with its argument `index`.
uint32_t library_traits(const std::string& name, int index);

bool copies_or_allocates(const std::string& name);

}  // namespace reprise::source
