/* Records: what a guest tells the host besides its coverage and its verdict. Unlike console output
 * they have a type, cost no virtual time, and cannot be mixed with what a service prints.
 *
 * Any process adds one with REPRISE_CALL_RECORD. The log is ordinary RAM, so a reset empties it.
 * Executables and snapshots hold these numbers: add, but never renumber. */
#pragma once

#include "agents/abi/abi.h"

/* More of reprise_call. a: the contents; b: REPRISE_RECORD_TAG. Before the snapshot most are
 * dropped, and when the log is full it fails with ENOSPC. */
#define REPRISE_CALL_RECORD 23
#define REPRISE_RECORD_TAG(kind, subject, size) \
  ((uint64_t)(subject) << 48 | (uint64_t)(kind) << 32 | (uint32_t)(size))

enum reprise_record_kind : uint16_t {
  /* From the driver. The subject is the connection. */
  REPRISE_RECORD_SENT = 1,       /* One for each message of the input, even if nobody took it. */
  REPRISE_RECORD_REPLY = 2,      /* Its start, escaped. */
  REPRISE_RECORD_LINK_EVENT = 3, /* "closed", "no reply", "exit 1". */
  REPRISE_RECORD_CONNECTED = 7,  /* Replies are now a greeting, or answer the opening. */
  /* The answer to the input `help`; see docs/scripts.md. */
  REPRISE_RECORD_GRAMMAR = 4,
  /* The answer to a request of agents/abi/mutation.h: a uint32_t of REPRISE_HAS_*, then inputs. */
  REPRISE_RECORD_MUTATORS = 5,
  REPRISE_RECORD_MUTANT = 6,
  /* As agents/abi/properties.h writes it. The subject is 1 if it was met, and 0 if it just exists.
   * Those from before the snapshot are part of every run. */
  REPRISE_RECORD_PROPERTY = 8,
};

/* Its contents follow, and then the next record, with no padding. */
struct __attribute__((packed)) reprise_record {
  uint32_t size;
  uint16_t kind;
  uint16_t subject;
};

/* The second half of the monitor's page, which an older monitor leaves zero. */
#define REPRISE_RECORDS_OFFSET 0x100000ULL
#define REPRISE_RECORDS_BYTES 0xffff8U

struct reprise_record_log {
  uint64_t used_bytes;
  uint8_t bytes[REPRISE_RECORDS_BYTES];
};
