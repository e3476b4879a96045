#include "playlist.h"

#include <stdlib.h>
#include <string.h>

enum { kGenreBytes = 24 };

struct playlist {
  enum playlist_mode mode;
  int tracks;
  char title[32];
  char* genre;
};

playlist* playlist_create(enum playlist_mode mode) {
  playlist* list = calloc(1, sizeof *list);
  list->mode = mode;
  list->genre = calloc(1, kGenreBytes);
  return list;
}

void playlist_destroy(playlist* list) {
  free(list->genre);
  free(list);
}

static int starts_with(const char* line, size_t length, const char* word) {
  return length >= strlen(word) && memcmp(line, word, strlen(word)) == 0;
}

static int read_line(playlist* list, const char* line, size_t length) {
  if (starts_with(line, length, "#TITLE ")) {
    if (length - 7 >= sizeof list->title) return -1;
    memcpy(list->title, line + 7, length - 7);
  } else if (starts_with(line, length, "#GENRE ")) {
    memcpy(list->genre, line + 7, length - 7); /* The bug: nothing bounds this copy. */
  } else if (length > 0 && line[0] == '#') {
    return list->mode == PLAYLIST_STRICT ? -1 : 0;
  } else if (length > 0) {
    ++list->tracks;
  }
  return 0;
}

int playlist_read(playlist* list, const char* text, size_t length) {
  if (!starts_with(text, length, "#LIST\n")) return -1;
  for (size_t at = 6; at < length;) {
    const char* end = memchr(text + at, '\n', length - at);
    const size_t size = end != NULL ? (size_t)(end - text) - at : length - at;
    if (read_line(list, text + at, size) < 0) return -1;
    at += size + 1;
  }
  return list->tracks;
}
