/* Counting and logging arrivals at sites: the same code in instrumented programs and the monitor.
 */
#pragma once

#include <stdbool.h>

#include "agents/abi/shared.h"

#define REPRISE_SHARED ((struct reprise_shared*)REPRISE_SHARED_ADDRESS)
#define REPRISE_HEADER (&REPRISE_SHARED->header)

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
  return (REPRISE_HEADER->watch & REPRISE_WATCH_TRACE) &&
         REPRISE_HEADER->event_count >= REPRISE_MAX_EVENTS / 2;
}

/* True for most arrivals while sites are watched: reprise_arrive would do nothing. */
static inline bool reprise_site_is_spent(uint64_t site) {
  const struct reprise_shared* shared = REPRISE_SHARED;
  const uint32_t slot = reprise_site_slot(site);
  return shared->site_hits[slot] >= REPRISE_EVENTS_PER_SITE &&
         ((shared->header.watch & (REPRISE_WATCH_TRACE | REPRISE_WATCH_MARKS)) |
          (shared->header.trigger_filter >> slot % 64 & 1)) == 0;
}

/* Returns a mask of the triggers that fire here. */
static inline uint32_t reprise_arrive(unsigned kind, uint64_t site, uint64_t value) {
  struct reprise_shared* shared = REPRISE_SHARED;
  const unsigned watch = shared->header.watch;
  const uint32_t slot = reprise_site_slot(site);
  if (watch & REPRISE_WATCH_TRACE) {
    reprise_log(kind, site, value);
  } else if ((watch & REPRISE_WATCH_LOG) && shared->site_hits[slot] < REPRISE_EVENTS_PER_SITE) {
    ++shared->site_hits[slot];
    reprise_log(kind, site, value);
  }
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
