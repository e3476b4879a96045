#pragma once

#include "binary/frame.h"

namespace reprise {

/// Whether a whole stack shows a Rust panic under way.
bool is_rust_panic(const Stack& stack);

/// Whether a source file belongs to a runtime or a standard library.
bool is_toolchain_file(std::string_view file);

/// Drops the frames at either end that only start a task, or carry out or report a failure: the C
/// and C++ runtimes, the sanitizers and Reprise's own hooks. A stack with nothing else is left
/// whole.
Stack without_runtime_frames(Stack stack);

/// The frames of the target's own code: no runtime and no standard library.
Stack own_frames(const Stack& stack);

/// Where a fault is: the innermost of the target's own frames. If that is a helper that fails on
/// its callers' behalf, such as `die` or `xfree`, the callers follow, up to the first that is not.
Stack fault_site(const Stack& stack);

/// The function that a stack mostly consists of, whichever one happens to be innermost. Null if
/// there is no deep recursion.
const Frame* recursing_frame(const Stack& stack);

}  // namespace reprise
