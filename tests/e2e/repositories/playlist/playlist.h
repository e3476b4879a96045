/* A reader of playlists, with one planted bug. */
#ifndef PLAYLIST_H
#define PLAYLIST_H

#include <stddef.h>

typedef struct playlist playlist;

enum playlist_mode { PLAYLIST_LENIENT, PLAYLIST_STRICT };

playlist* playlist_create(enum playlist_mode mode);
/* Returns the number of tracks, or -1. */
int playlist_read(playlist* list, const char* text, size_t length);
void playlist_destroy(playlist* list);

#endif
