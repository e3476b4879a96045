#pragma once

#include <string>

#include "base/bytes.h"

namespace reprise {

/// What `reprise cc` made of a file: nothing, a program that takes no snapshot, or one that does.
/// `reprise go` makes the last two.
enum class Build { other, own_main, harness, go, go_test };
inline bool is_go(Build build) { return build == Build::go || build == Build::go_test; }

Build build_of(ByteView program);

/// Throws UsageError, calling the file `name`, unless it is a program that takes a snapshot.
void check_is_harness(ByteView program, const std::string& name);

/// Whether a harness says that its input is a script (docs/scripts.md).
bool plays_scripts(ByteView program);

/// Throws UsageError if the file was instrumented for another version of the guest ABI.
void check_abi_version(ByteView file, const std::string& name);

}  // namespace reprise
