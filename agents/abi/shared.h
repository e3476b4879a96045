/* Memory that every process in the guest sees at one fixed address, without mapping it. Harness
 * executables and snapshots depend on this layout. */
#pragma once

#include "agents/abi/abi.h"

#define REPRISE_SHARED_ADDRESS 0xffffffff7fa00000ULL
#define REPRISE_SHARED_PHYSICAL 0x400000ULL
#define REPRISE_SHARED_BYTES 0x400000ULL

#define REPRISE_MAX_TOUCHED 65536
#define REPRISE_MAX_EVENTS 32768
#define REPRISE_MAX_COMPARISONS 4096
#define REPRISE_SITE_SLOTS 16384
#define REPRISE_EVENTS_PER_SITE 32
#define REPRISE_SHARED_RANGES 8

/* Any of these sends instrumented code down its slow path. */
enum reprise_watch {
  REPRISE_WATCH_LOG = 1,      /* Log each site's first hits. */
  REPRISE_WATCH_TRIGGERS = 2, /* Count hits for triggers. */
  REPRISE_WATCH_TRACE = 4,    /* Log every hit; the host drains the log. */
  REPRISE_WATCH_MARKS = 8,    /* Count marks for the debugger. */
  REPRISE_WATCH_TASKS = 16,   /* Log each task's first hits too; the host drains the log. */
};

struct reprise_range {
  uint64_t start;
  uint64_t end;
};

/* What most runs write, kept on one page with the first counters. */
struct reprise_header {
  int64_t fuel; /* Edges until the monitor must be called. */
  uint8_t watch;
  uint8_t log_comparisons;
  uint8_t running; /* The snapshot has been taken. */
  uint8_t role;    /* Of the current task. */
  uint32_t pid;    /* Of the current task. */
  uint32_t touched_count;
  uint32_t event_count;
  uint32_t comparison_count;
  uint32_t input_size;
  uint32_t trigger_count;
  uint32_t shared_range_count;
  uint64_t trigger_filter; /* Bit reprise_site_slot(site) % 64 of every trigger's site. */
  uint64_t marks;          /* Edges and returns from system calls so far. */
  uint64_t stop_mark;      /* From this mark on, each one calls the monitor. */
};

struct reprise_shared {
  struct reprise_header header;
  struct reprise_trigger triggers[REPRISE_MAX_TRIGGERS];
  uint32_t trigger_hits[REPRISE_MAX_TRIGGERS];
  struct reprise_range shared_ranges[REPRISE_SHARED_RANGES]; /* Mappings that processes share. */
  uint8_t counters[REPRISE_COUNTERS];
  /* The counters that are not zero, so that nobody has to scan for them. */
  uint32_t touched[REPRISE_MAX_TOUCHED];
  uint8_t input[REPRISE_MAX_INPUT_BYTES];
  uint8_t site_hits[REPRISE_SITE_SLOTS];
  struct reprise_event events[REPRISE_MAX_EVENTS];
  uint8_t comparison_hits[REPRISE_SITE_SLOTS];
  uint8_t comparisons_seen[REPRISE_SITE_SLOTS];
  struct reprise_comparison comparisons[REPRISE_MAX_COMPARISONS];
  uint32_t checks_leaks; /* From the host: a run that keeps blocks ends with a leak check. */
};

/* A harness's remarks on its run travel with the coverage, and so cost a burst nothing. If
 * `touched` starts with REPRISE_REMARKS_FOLLOW, which no edge has, its second number is a sum of
 * the others. */
enum {
  REPRISE_REMARKS_FOLLOW = 0,
  REPRISE_REMARK_REJECTED = 1,   /* The input is to stay out of the corpus. */
  REPRISE_REMARK_KEPT_BLOCK = 2, /* For each block that it allocated beyond those that it freed. */
};

/* Set in the environment of a command that the driver runs, which must take no snapshot. */
#define REPRISE_COMMAND_VARIABLE "REPRISE_COMMAND"

/* A counter and how often it was hit: see Feature in model/outcome.h. */
static inline uint32_t reprise_feature_of(uint32_t counter, uint8_t hits) {
  static const uint8_t kFewHits[32] = {0, 0, 1, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4,
                                       5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5};
  return counter * 8 + (hits < 32 ? kFewHits[hits] : 6U + hits / 128U);
}

/* Hooks are at least five bytes apart, so nearby sites get distinct, nearby slots. */
static inline uint32_t reprise_site_slot(uint64_t site) {
  const uint64_t kind = site >> 48;
  return (uint32_t)(kind != 0 ? site + kind * 512 : site >> 2) % REPRISE_SITE_SLOTS;
}
