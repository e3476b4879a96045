/* State lives in the working folder, which is the service's own. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "service.h"

static const char* state_name;
static void* current;
static void* committed;
static size_t state_size;

size_t load_file(const char* name, void* bytes, size_t capacity) {
  const int file = open(name, O_RDONLY);
  if (file < 0) return 0;
  const ssize_t size = read(file, bytes, capacity);
  close(file);
  return size < 0 ? 0 : size;
}

bool replace_file(const char* name, const void* bytes, size_t size) {
  const int file = open("next", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (file < 0) return false;
  const bool written = write(file, bytes, size) == (ssize_t)size && fsync(file) == 0;
  close(file);
  return written && rename("next", name) == 0;
}

void open_state(const char* name, void* state, size_t size) {
  load_file(name, state, size);
  state_name = name;
  current = state;
  state_size = size;
  committed = malloc(size);
  if (committed == NULL) abort();
  memcpy(committed, state, size);
}

bool commit(void) {
  const bool saved = replace_file(state_name, current, state_size);
  memcpy(saved ? committed : current, saved ? current : committed, state_size);
  return saved;
}
