#pragma once

#include "autoharness/indexer/cursors.h"
#include "autoharness/source_facts.pb.h"

namespace reprise::source {

/// Fills in what a function's body does with each of its slots, its callees, complexity and tokens.
/// `function` has its parameters, and `this` if it takes one.
///
/// The order of statements plays no part, and an object counts as one value: once data is stored in
/// a field, whatever is read from that object depends on it.
void study_body(CXCursor definition, facts::Function& function);

/// Sets `success` or `success_like` where the return statements make the convention plain.
void study_success(CXCursor definition, facts::Function& function);

}  // namespace reprise::source
