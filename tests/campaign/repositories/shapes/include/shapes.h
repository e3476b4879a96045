/* One function for each shape of interface. Each but shape_sound has a bug, which only input that
 * arrives in the right place can reach. The bugs test harnesses and not the search, so they are
 * shallow enough for the fixed inputs of a trial. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum shape_kind { SHAPE_SQUARE = 3, SHAPE_ROUND = 70, SHAPE_KIND_COUNT };

struct shape_message {
  enum shape_kind kind;
  bool is_urgent;
  uint8_t length;
  uint8_t payload[12];
};

typedef struct shape_session shape_session;

typedef struct {
  const uint8_t* next;
  size_t left;
} shape_reader;

int shape_string(const char* text);
int shape_range(const uint8_t* begin, const uint8_t* end);
int shape_enum(size_t size, const void* data, enum shape_kind kind);
int shape_struct(const struct shape_message* message);
int shape_output(const char* text, size_t length, int* numbers, size_t capacity);
int shape_file(FILE* file);
int shape_callback(const char* text, int (*on_word)(void* user, int size), void* user);

int shape_session_open(shape_session** session);
int shape_session_feed(shape_session* session, const uint8_t* data, uint16_t size);
void shape_session_close(shape_session* session);

void shape_reader_init(shape_reader* reader);
void shape_reader_set_input(shape_reader* reader, const uint8_t* data, size_t size);
int shape_reader_parse(shape_reader* reader);

/* `out` needs twice the input's size. */
size_t shape_sound(const uint8_t* data, size_t size, char* out, size_t* written);
