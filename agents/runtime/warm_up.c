/* Does before the snapshot the first-use work that every run would otherwise repeat. It never calls
 * the target, so each run still meets the state that LLVMFuzzerInitialize left. */
#include <malloc.h>

#include "agents/runtime/entry.h"

enum { kWarmStackBytes = 64 << 10, kLargestWarmBlock = 96 << 10, kKeptHeapBytes = 4 << 20 };

static void reprise_touch(volatile uint8_t* bytes, size_t size) {
  for (size_t offset = 0; offset < size; offset += 4096) bytes[offset] = 0;
}

static __attribute__((noinline)) void reprise_warm_stack(void) {
  volatile uint8_t frame[kWarmStackBytes];
  reprise_touch(frame, sizeof frame);
}

/* One block of each size class: glibc's heap grows, and ASan maps a region for every class. */
static void reprise_warm_heap(void) {
  mallopt(M_TRIM_THRESHOLD, kKeptHeapBytes);
  void* blocks[64];
  size_t count = 0;
  for (size_t size = 8; size <= kLargestWarmBlock; size += size < 128 ? 16 : size / 5) {
    uint8_t* block = __real_malloc(size);
    if (!block) break;
    reprise_touch(block, size);
    blocks[count++] = block;
  }
  while (count > 0) __real_free(blocks[--count]);
}

void reprise_warm_up(void) {
  reprise_warm_stack();
  reprise_warm_heap();
}
