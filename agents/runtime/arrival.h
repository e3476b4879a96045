/* Counting and logging arrivals at sites: the same code in instrumented programs and the monitor.
 */
#pragma once

#include <stdbool.h>

#include "agents/abi/tasks.h"

#define REPRISE_SHARED ((struct reprise_shared*)REPRISE_SHARED_ADDRESS)
#define REPRISE_HEADER (&REPRISE_SHARED->header)
#define REPRISE_TASK_HITS ((struct reprise_task_hits*)REPRISE_TASK_HITS_ADDRESS)

static inline void reprise_count(uint32_t counter) {
  struct reprise_shared* shared = REPRISE_SHARED;
  const uint8_t hits = shared->counters[counter];
  if (hits == 0 && shared->header.touched_count < REPRISE_MAX_TOUCHED) {
    shared->touched[shared->header.touched_count++] = counter;
  }
  shared->counters[counter] = hits + (hits != 255);
}

static inline void reprise_log(unsigned kind, uint64_t site, uint64_t value) {
  struct reprise_shared* shared = REPRISE_SHARED;
  if (shared->header.event_count >= REPRISE_MAX_EVENTS) return;
  shared->events[shared->header.event_count++] =
      (struct reprise_event){.site = site, .kind = kind, .value = value};
}

/* Leaves room for the events that the monitor adds before it next looks. */
static inline bool reprise_log_needs_draining(void) {
  return (REPRISE_HEADER->watch & (REPRISE_WATCH_TRACE | REPRISE_WATCH_TASKS)) &&
         REPRISE_HEADER->event_count >= REPRISE_MAX_EVENTS / 2;
}

/* Shared mappings may lie at different addresses in different processes, so only the place within
 * the page names their memory. */
static inline uint64_t reprise_memory_name(uint64_t address) {
  const struct reprise_shared* shared = REPRISE_SHARED;
  for (uint32_t i = 0; i < shared->header.shared_range_count && i < REPRISE_SHARED_RANGES; ++i) {
    const struct reprise_range range = shared->shared_ranges[i];
    if (address >= range.start && address < range.end) return 1ULL << 63 | (address & 0xfff);
  }
  return address ^ (uint64_t)shared->header.pid << 47;
}

/* The current task's count at a site, while that entitles it to a place in the log. Else NULL. */
static inline uint8_t* reprise_own_hits(unsigned kind, uint64_t site) {
  if (kind == REPRISE_EVENT_EDGE || !(REPRISE_HEADER->watch & REPRISE_WATCH_TASKS)) return 0;
  struct reprise_task_hits* table = REPRISE_TASK_HITS;
  uint8_t* hits = &table->hits[(table->first_slot + reprise_site_slot(site)) % REPRISE_TASK_SLOTS];
  const bool is_access = kind == REPRISE_EVENT_READ || kind == REPRISE_EVENT_WRITE;
  return *hits < (is_access ? REPRISE_ACCESSES_PER_TASK : REPRISE_OPERATIONS_PER_TASK) ? hits : 0;
}

/* True for most arrivals while sites are watched: reprise_arrive would do nothing. */
static inline bool reprise_site_is_spent(unsigned kind, uint64_t site) {
  const struct reprise_shared* shared = REPRISE_SHARED;
  const uint32_t slot = reprise_site_slot(site);
  return shared->site_hits[slot] >= REPRISE_EVENTS_PER_SITE &&
         ((shared->header.watch & (REPRISE_WATCH_TRACE | REPRISE_WATCH_MARKS)) |
          (shared->header.trigger_filter >> slot % 64 & 1)) == 0 &&
         !reprise_own_hits(kind, site);
}

static inline void reprise_note_arrival(unsigned kind, uint64_t site, uint64_t value) {
  const unsigned watch = REPRISE_HEADER->watch;
  uint8_t* hits = &REPRISE_SHARED->site_hits[reprise_site_slot(site)];
  uint8_t* own_hits = reprise_own_hits(kind, site);
  const bool is_early = (watch & REPRISE_WATCH_LOG) && *hits < REPRISE_EVENTS_PER_SITE;
  if (is_early) ++*hits;
  if (own_hits) ++*own_hits;
  if (is_early || own_hits || (watch & REPRISE_WATCH_TRACE)) reprise_log(kind, site, value);
}

/* Returns a mask of the triggers that fire here. */
static inline uint32_t reprise_arrive(unsigned kind, uint64_t site, uint64_t value) {
  struct reprise_shared* shared = REPRISE_SHARED;
  const unsigned watch = shared->header.watch;
  const uint32_t slot = reprise_site_slot(site);
  reprise_note_arrival(kind, site, value);
  if (!(watch & REPRISE_WATCH_TRIGGERS) || !(shared->header.trigger_filter >> slot % 64 & 1)) {
    return 0;
  }
  uint32_t fired = 0;
  for (uint32_t i = 0; i < shared->header.trigger_count && i < REPRISE_MAX_TRIGGERS; ++i) {
    if (shared->triggers[i].site == site && ++shared->trigger_hits[i] == shared->triggers[i].hit) {
      fired |= 1U << i;
    }
  }
  return fired;
}
