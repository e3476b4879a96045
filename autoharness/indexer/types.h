#pragma once

#include "autoharness/indexer/cursors.h"
#include "autoharness/source_facts.pb.h"

namespace reprise::source {

/// Describes a type, and adds the records and enums that it names to `facts`.
facts::Type describe_type(CXType written, facts::Facts& facts);

/// The same for a parameter, where an array or a function is a pointer.
facts::Type describe_parameter_type(CXType written, facts::Facts& facts);

bool has_default_value(CXCursor parameter);

}  // namespace reprise::source
