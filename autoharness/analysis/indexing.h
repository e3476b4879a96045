#pragma once

#include "autoharness/build/sandbox.h"
#include "autoharness/source_facts.pb.h"

namespace reprise::source {

/// Adds the functions of the library's and the harnesses' units to `facts`, and a unit for each
/// header that none of them includes.
void index_functions(const Sandbox& sandbox, facts::Facts& facts, Words& notes);

}  // namespace reprise::source
