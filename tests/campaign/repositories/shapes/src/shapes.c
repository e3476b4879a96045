#include "shapes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct shape_session {
  uint8_t* state;
};

/* Reads past the end of a block, in the function that uses it. */
#define BUG(index) (((volatile char*)malloc(4))[4 + ((index) & 1)])

int shape_string(const char* text) {
  return strlen(text) > 1 && text[1] == SHAPES_MARK ? BUG(text[0]) : 0;
}

int shape_range(const uint8_t* begin, const uint8_t* end) {
  return end - begin > 2 && end[-3] == SHAPES_MARK ? BUG(begin[0]) : 0;
}

int shape_enum(size_t size, const void* data, enum shape_kind kind) {
  const uint8_t* bytes = data;
  if (kind != SHAPE_SQUARE && kind != SHAPE_ROUND) __builtin_trap();
  return kind == SHAPE_ROUND && size > 1 && bytes[1] == SHAPES_MARK ? BUG(bytes[0]) : 0;
}

int shape_struct(const struct shape_message* message) {
  if (message->length > sizeof message->payload) __builtin_trap();
  if (message->kind != SHAPE_ROUND || !message->is_urgent || message->length == 0) return 0;
  return message->payload[0] == 1 ? BUG(message->length) : 0;
}

int shape_output(const char* text, size_t length, int* numbers, size_t capacity) {
  size_t count = 0;
  for (size_t i = 0; i < length; ++i) {
    if (text[i] == SHAPES_MARK && count <= capacity) numbers[count++] = (int)i;
  }
  return (int)count;
}

int shape_file(FILE* file) {
  const int first = fgetc(file);
  return fgetc(file) == SHAPES_MARK ? BUG(first) : 0;
}

int shape_callback(const char* text, int (*on_word)(void* user, int size), void* user) {
  if (!on_word(user, (int)strlen(text))) return 0;
  return text[0] != 0 && text[1] == SHAPES_MARK ? BUG(text[1]) : 0;
}

int shape_session_open(shape_session** session) {
  *session = malloc(sizeof **session);
  if (*session == NULL) return -1;
  (*session)->state = calloc(1, SHAPES_MARK);
  return 0;
}

int shape_session_feed(shape_session* session, const uint8_t* data, uint16_t size) {
  if (size < 2 || data[1] > SHAPES_MARK) return 0;
  return session->state[data[1]];
}

void shape_session_close(shape_session* session) {
  free(session->state);
  free(session);
}

void shape_reader_init(shape_reader* reader) { reader->left = 0; }

void shape_reader_set_input(shape_reader* reader, const uint8_t* data, size_t size) {
  reader->next = data;
  reader->left = size;
}

int shape_reader_parse(shape_reader* reader) {
  for (; reader->left > 0; --reader->left) {
    if (*reader->next++ == SHAPES_MARK) return BUG(reader->left);
  }
  return 0;
}

size_t shape_sound(const uint8_t* data, size_t size, char* out, size_t* written) {
  assert(written != NULL);
  for (size_t i = 0; i < size; ++i) {
    out[2 * i] = (char)('a' + data[i] / 16);
    out[2 * i + 1] = (char)('a' + data[i] % 16);
  }
  return *written = 2 * size;
}
