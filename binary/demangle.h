#pragma once

#include <string>

namespace reprise {

/// The qualified name of a function, without its return type, template arguments and parameters:
/// "std::vector::at". Knows C++ and Rust. A symbol that is not mangled loses only a compiler's
/// suffix, such as ".cold".
std::string function_name(const std::string& symbol);

}  // namespace reprise
