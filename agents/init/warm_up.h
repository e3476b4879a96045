#pragma once

namespace reprise::init {

/// Takes the kernel once through the paths that targets commonly use, and leaves nothing behind.
///
/// First use draws secrets, fills caches and patches kernel text. Whatever of that is not in the
/// snapshot is done again, and undone again, in every run.
void warm_up_kernel();

}  // namespace reprise::init
