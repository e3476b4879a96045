/* Properties, and workloads whose input is their random choices. See docs/properties.md.
 * Executables and snapshots hold these numbers: add, but never renumber. */
#pragma once

#include "agents/abi/records.h"

/* More of reprise_call: stores the next random number in *a. If the harness entered as a workload,
 * the Nth of a run is the input's Nth uint64_t, with a boundary before it. */
#define REPRISE_CALL_DRAW 24

/* More of reprise_entry. An exit is judged as a test's. */
#define REPRISE_ENTRY_WORKLOAD 3

/* Set in the environment of a workload, which alone may take the snapshot. */
#define REPRISE_WORKLOAD_VARIABLE "REPRISE_WORKLOAD"

/* Where the Antithesis SDKs look for their library, and where ours is. */
#define REPRISE_SDK_LIBRARY_LINK "/usr/lib/libvoidstar.so"
#define REPRISE_SDK_LIBRARY "/reprise/libvoidstar.so"

/* Starts the message of a broken property. Its name and a closing backtick follow. */
#define REPRISE_BROKEN_PROPERTY "property `"

/* A property is written as one of these, and then its name. */
enum reprise_property_kind {
  REPRISE_PROPERTY_ALWAYS = 'A',
  REPRISE_PROPERTY_ALWAYS_OR_UNREACHABLE = 'O',
  REPRISE_PROPERTY_SOMETIMES = 'S',
  REPRISE_PROPERTY_REACHABLE = 'R',
  REPRISE_PROPERTY_UNREACHABLE = 'U',
};

/* What a draw gives where the input has ended. */
static inline uint64_t reprise_default_draw(uint64_t index) {
  uint64_t value = (index + 1) * 0x9e3779b97f4a7c15;
  for (int round = 0; round < 2; ++round) value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
  return value ^ value >> 32;
}
