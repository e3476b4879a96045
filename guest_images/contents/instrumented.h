#pragma once

#include "guest_images/contents/image_tree.h"

namespace reprise {

/// Throws UsageError, calling the file `name`, unless it is a program that takes a snapshot.
void check_is_harness(ByteView program, const std::string& name);

/// Throws UsageError if the file was instrumented for another version of the guest ABI.
void check_abi_version(ByteView file, const std::string& name);

/// If no program in `tree` can start a task or share memory, turns the calls to the load and store
/// hooks into NOPs. They exist to switch between tasks, and are the larger part of the
/// instrumentation's cost. Returns the number of calls removed.
size_t drop_memory_hooks_if_single_task(ImageTree& tree);

}  // namespace reprise
