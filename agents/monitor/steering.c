/* Directed switches and choices: those that count the arrivals of one task.
 *
 * Programs know only the table of triggers in the shared memory. So whenever another task runs, its
 * directed switches take the table's free slots, and the previous task's counts are put aside. */
#include "agents/monitor/monitor.h"

enum { kChoiceSlots = 1024, kTaskSlotStride = 20011 };

static struct {
  uint32_t hits[REPRISE_MAX_STEERS];
  uint16_t steer_in_slot[REPRISE_MAX_TRIGGERS];
  uint32_t first_slot;
  uint64_t common_filter;
  uint16_t choices_made[kChoiceSlots];
} steering __attribute__((section(".large")));

static uint32_t steer_count(void) { return smaller(CONTROL->steer_count, REPRISE_MAX_STEERS); }

void start_steering(void) {
  if (steer_count() == 0) return;
  steering.first_slot = REPRISE_HEADER->trigger_count;
  steering.common_filter = REPRISE_HEADER->trigger_filter;
}

void steer_task(uint32_t id) {
  struct reprise_shared* shared = REPRISE_SHARED;
  if (shared->header.watch & REPRISE_WATCH_TASKS) {
    REPRISE_TASK_HITS->first_slot = id * kTaskSlotStride;
  }
  if (steer_count() == 0) return;
  uint32_t slot = steering.first_slot;
  for (; slot < smaller(shared->header.trigger_count, REPRISE_MAX_TRIGGERS); ++slot) {
    steering.hits[steering.steer_in_slot[slot]] = shared->trigger_hits[slot];
  }
  slot = steering.first_slot;
  shared->header.trigger_filter = steering.common_filter;
  for (uint32_t i = 0; i < steer_count() && slot < REPRISE_MAX_TRIGGERS; ++i) {
    const struct reprise_steer* steer = &CONTROL->steers[i];
    if (steer->task != id || steer->option != 0) continue;
    shared->triggers[slot] =
        (struct reprise_trigger){steer->site, steer->delay_us, steer->hit, REPRISE_SWITCH};
    shared->trigger_hits[slot] = steering.hits[i];
    shared->header.trigger_filter |= 1ULL << reprise_site_slot(steer->site) % 64;
    steering.steer_in_slot[slot++] = i;
  }
  shared->header.trigger_count = slot;
}

uint32_t follow_steer(uint32_t slot) {
  if (steer_count() == 0 || slot < steering.first_slot) return slot;
  const uint32_t index = steering.steer_in_slot[slot];
  if (CONTROL->steers[index].to != 0) raise_task(CONTROL->steers[index].to);
  return REPRISE_MAX_TRIGGERS + index;
}

/* Any entropy but 0 also loads the dice, differently at each site, so that long streaks come up. */
static uint32_t choice_by_chance(uint64_t site, uint32_t count) {
  const uint64_t of_site = mix(mix(CONTROL->orders.entropy, site), 0);
  const uint64_t now = mix(mix(of_site, ++steering.choices_made[(site >> 2) % kChoiceSlots]), 0);
  const unsigned loading = CONTROL->orders.entropy == 0 ? 0 : (of_site >> 62) * 4 / 3;
  const bool is_free = (now >> 56 & ((1U << loading) - 1)) == 0;
  return (uint32_t)((is_free ? now : of_site) >> 24) % count;
}

uint32_t choose(uint64_t site, uint32_t count) {
  if (count < 2) return 0;
  uint32_t option = choice_by_chance(site, count);
  uint32_t fired = REPRISE_MAX_STEERS;
  for (uint32_t i = 0; i < steer_count(); ++i) {
    const struct reprise_steer* steer = &CONTROL->steers[i];
    if (steer->option == 0 || steer->site != site || steer->task != id_of(current_task())) continue;
    if (++steering.hits[i] != steer->hit) continue;
    option = (steer->option - 1) % count;
    fired = i;
  }
  note_path(option);
  reprise_note_arrival(REPRISE_EVENT_CHOICE, site, (uint64_t)count << 32 | option);
  if (fired != REPRISE_MAX_STEERS) note_trigger(site, REPRISE_MAX_TRIGGERS + fired);
  return option;
}
