/* The scaler's one cluster. */
#pragma once

#include "plumbing/service.h"

enum { kMaxMembers = 6 };

struct member {
  int id;
  int host; /* The last part of its address. */
  int failed_checks;
};

struct membership {
  int count;
  struct member members[kMaxMembers];
};

/* The text has a line for each member, and a last one with a checksum. */
size_t write_backup(const struct membership* membership, char* text, size_t capacity);
/* False if the text is damaged. `is_own` says that it comes from the scaler's own disk. */
bool read_backup(const char* text, bool is_own, struct membership* membership);
