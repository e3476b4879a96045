/* Where a program with source-based coverage keeps its counters in a guest. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Followed by the program's id in hexadecimal. The file is an array of 64-bit counters. */
#define REPRISE_PROFILE_PATH "/tmp/.reprise-counters-"

/* From the section of function names, and the address of the counters less that of the file. */
static inline uint64_t reprise_profile_id(const char* names, size_t size, uint64_t counters) {
  uint64_t id = counters;
  for (size_t i = 0; i < size; ++i) id = (id ^ (uint8_t)names[i]) * 0x100000001b3;
  return id;
}
