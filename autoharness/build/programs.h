#pragma once

#include "autoharness/build/sandbox.h"

namespace reprise::source {

/// Returns the repository's source files that a program in the box names.
///
/// Outside the sandbox, Reprise puts the libraries that a program names into its guest, and quotes
/// the source files that it names in reports. So this throws UsageError if the program names a file
/// of this host that the sandbox hides, as with `#line 1 "/home/someone/secret.c"`.
Words check_program(const Sandbox& sandbox, const std::string& program);

}  // namespace reprise::source
