/* What the reference services share: an HTTP server, state on disk, and the switches of bugs. */
#pragma once

#include <cjson/cJSON.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { kNameBytes = 24, kAddressTextBytes = 41, kMessageBytes = 8192 };

struct request {
  const char* path;
  const char* headers;
  const char* body;
  const cJSON* json;          /* NULL if the body is none. */
  char parameter[kNameBytes]; /* What stands for the star of the route. */
  bool from_loopback;
  size_t reply_size;
  char reply[kMessageBytes];
};

struct route {
  const char* pattern; /* A method and a path, of which one part may be a star. */
  int (*handle)(struct request* request); /* Returns the status. */
};

/* Held while a handler runs. Each connection has a thread. */
extern pthread_mutex_t service_lock;

/* `routes` ends with an empty one. */
_Noreturn void serve(int port, const struct route* routes);

/* Adds to the reply. A comma is dropped if a closing bracket follows it. */
__attribute__((format(printf, 2, 3))) void reply(struct request* request, const char* format, ...);
int succeed(struct request* request);
int refuse(struct request* request, int status, const char* reason);

/* Copies a header's value. False if it is absent or too long. */
bool read_header(const char* headers, const char* name, char* value, size_t capacity);

/* Sends a request to a port of this host, on the process's one kept connection. Returns the status,
 * or 0. The caller deletes `*answer`. */
int call_local(int port, const char* line, const char* actor, const char* body, cJSON** answer);

const cJSON* member_of(const cJSON* object, const char* key);
/* "" unless it is a string, and -1 unless it is a small natural number. */
const char* text_at(const cJSON* object, const char* key);
int number_at(const cJSON* object, const char* key);
/* -1 if `word` is not among the names. */
int index_of(const char* word, const char* const* names, int count);
/* Lower-case letters, digits and dashes, which fit in kNameBytes. */
bool is_name(const char* text);
void copy_name(char to[kNameBytes], const char* name);

/* Keeps the process's state in a file of this name, and loads it if the file exists. */
void open_state(const char* name, void* state, size_t size);
/* Saves the state, or else takes back every change since the last commit and returns false. */
bool commit(void);
/* Replaces a file in the state folder, whole or not at all. */
bool replace_file(const char* name, const void* bytes, size_t size);
size_t load_file(const char* name, void* bytes, size_t capacity);

/* Whether the variable BUGS names it. */
bool has_bug(const char* name);

/* What a handler does around slow work. Whatever it has checked may be untrue afterwards. */
#define RELEASE_LOCK_BRIEFLY() \
  (pthread_mutex_unlock(&service_lock), pthread_mutex_lock(&service_lock))

_Noreturn void run_state(void);
_Noreturn void run_vmm(void);
_Noreturn void run_scaler(void);
_Noreturn void run_formnet(const char* node_name);
