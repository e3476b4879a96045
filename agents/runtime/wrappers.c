/* The allocator's calls: a free is a write, and an allocation takes time and can fail. */
#include <errno.h>

#include "agents/runtime/runtime.h"

WRAP(void, free, (void* block)) {
  if (block && reprise_watching()) reprise_access(REPRISE_EVENT_WRITE, REPRISE_CALLER, block);
  __real_free(block);
}

/* The allocator is not instrumented, and a loop around it must still run into the time budget. */
enum { kEdgesPerAllocation = 20 };

static bool reprise_allocation_fails(void) {
  if (reprise_in_guest) REPRISE_HEADER->fuel -= kEdgesPerAllocation;
  if (!reprise_watching() || !(REPRISE_HEADER->role & REPRISE_ROLE_FAULTS)) return false;
  const uint64_t site = REPRISE_SITE_CHANCE | REPRISE_CHANCE_ALLOCATION;
  const uint32_t fired = reprise_arrive(REPRISE_EVENT_CHANCE, site, 0);
  if (!fired) return false;
  reprise_call(REPRISE_CALL_STEP, fired, site);
  errno = ENOMEM;
  return true;
}

WRAP(void*, malloc, (size_t size)) {
  return reprise_allocation_fails() ? NULL : __real_malloc(size);
}

WRAP(void*, calloc, (size_t count, size_t size)) {
  return reprise_allocation_fails() ? NULL : __real_calloc(count, size);
}

WRAP(void*, realloc, (void* block, size_t size)) {
  return size != 0 && reprise_allocation_fails() ? NULL : __real_realloc(block, size);
}
