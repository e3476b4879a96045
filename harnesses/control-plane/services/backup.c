#include <stdio.h>
#include <string.h>

#include "../identity.h"
#include "cluster.h"

static void write_last_line(const char* text, size_t size, char* line, size_t capacity) {
  uint8_t digest[kDigestBytes];
  hash_sha256(text, size, digest);
  snprintf(line, capacity, "end %02x%02x%02x%02x;", digest[0], digest[1], digest[2], digest[3]);
}

size_t write_backup(const struct membership* membership, char* text, size_t capacity) {
  size_t size = 0;
  for (int i = 0; i < membership->count; ++i) {
    const struct member* member = &membership->members[i];
    size += snprintf(text + size, capacity - size, "member %d %d;", member->id, member->host);
  }
  write_last_line(text, size, text + size, capacity - size);
  return strlen(text);
}

bool read_backup(const char* text, bool is_own, struct membership* membership) {
  *membership = (struct membership){0};
  const char* rest = text;
  while (membership->count < kMaxMembers) {
    struct member* member = &membership->members[membership->count];
    int size = 0;
    sscanf(rest, "member %6d %3d;%n", &member->id, &member->host, &size);
    if (size == 0) break;
    rest += size;
    ++membership->count;
  }
  if (has_bug("partial-backup") && is_own && strchr(rest, ';') == NULL) return true;
  char last_line[16];
  write_last_line(text, rest - text, last_line, sizeof last_line);
  return strcmp(rest, last_line) == 0;
}
