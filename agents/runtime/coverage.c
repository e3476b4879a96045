/* SanitizerCoverage's hooks for edges, loads and stores. An edge counts coverage and moves time;
 * any of them is a place where the schedule can switch tasks. */
#include <elf.h>

#include "agents/runtime/runtime.h"

__attribute__((used, retain, section(".reprise"))) const uint32_t reprise_abi_version =
    REPRISE_ABI_VERSION;

extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

/* The same in every process that loads this file, so that they all share its counters. */
static uint64_t reprise_module_identity(void) {
  const uint8_t* headers = (const uint8_t*)&__ehdr_start;
  const size_t size = __ehdr_start.e_phoff + __ehdr_start.e_phnum * sizeof(Elf64_Phdr);
  uint64_t hash = 0;
  for (size_t i = 0; i < size; ++i) hash = (hash ^ headers[i]) * 0x100000001b3;
  return hash;
}

void __sanitizer_cov_trace_pc_guard_init(uint32_t* first, const uint32_t* end) {
  if (first == end || *first != 0 || !reprise_connect()) return;
  uint64_t counter = reprise_call(REPRISE_CALL_COUNTERS, end - first, reprise_module_identity());
  for (uint32_t* guard = first; guard < end; ++guard) {
    *guard = 1 + counter++ % (REPRISE_COUNTERS - 1);
  }
}

static __attribute__((noinline)) void reprise_slow_edge(uint64_t site) {
  struct reprise_header* header = REPRISE_HEADER;
  const uint32_t fired = header->watch ? reprise_arrive(REPRISE_EVENT_EDGE, site, 0) : 0;
  if (fired || header->fuel <= 0) reprise_call(REPRISE_CALL_STEP, fired, site);
  const bool at_mark =
      (header->watch & REPRISE_WATCH_MARKS) && ++header->marks >= header->stop_mark;
  if (at_mark || reprise_log_needs_draining()) reprise_call(REPRISE_CALL_OBSERVE, at_mark, 0);
}

void __sanitizer_cov_trace_pc_guard(const uint32_t* guard) {
  const uint32_t counter = *guard;
  if (counter == 0) return;
  reprise_count(counter);
  if (--REPRISE_HEADER->fuel <= 0 ||
      (REPRISE_HEADER->watch && !reprise_site_is_spent(REPRISE_EVENT_EDGE, REPRISE_CALLER))) {
    reprise_slow_edge(REPRISE_CALLER);
  }
}

static inline void reprise_access_unless_spent(unsigned kind, uint64_t site, const void* address) {
  if (reprise_watching() && !reprise_site_is_spent(kind, site)) reprise_access(kind, site, address);
}

#define ACCESS_HOOKS(size)                                                     \
  void __sanitizer_cov_load##size(const void* address) {                       \
    reprise_access_unless_spent(REPRISE_EVENT_READ, REPRISE_CALLER, address);  \
  }                                                                            \
  void __sanitizer_cov_store##size(const void* address) {                      \
    reprise_access_unless_spent(REPRISE_EVENT_WRITE, REPRISE_CALLER, address); \
  }

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
