#pragma once

#include <malloc.h>

namespace reprise {

/// Freed blocks up to this size stay in the heap, and larger ones go back to the kernel. Left
/// alone, the limit grows to the largest block ever freed, and each thread's heap keeps as much.
inline void keep_heap_blocks_up_to(int bytes) {
  ::mallopt(M_MMAP_THRESHOLD, bytes);
  ::mallopt(M_TRIM_THRESHOLD, bytes);
}

}  // namespace reprise
