#include "rules.h"

#include <assert.h>
#include <stdint.h>

static const int* licence;

int needs_nul(const char* text, size_t length) {
  int blanks = 0;
  for (size_t i = 0; i <= length; ++i) {
    if (text[i] == ' ') ++blanks;
  }
  return blanks;
}

int needs_some(const char* text, size_t length) {
  assert(length > 0);
  return text[length - 1] == '\n' ? text[0] : 0;
}

int needs_room(const char* text, int* counts) {
  int* const slots = (int*)((uintptr_t)counts | 0);
  for (; *text != 0; ++text) {
    if (*text == ',') slots[1] = 1;
  }
  return 0;
}

int needs_output(const char* text, size_t length, int* marks, size_t capacity) {
  if (marks != NULL && capacity > 1) marks[capacity - 1] = 0;
  if (length > 0 && text[0] == '[') marks[0] = 1;
  return 0;
}

void needs_licence_unlock(int code) {
  static int kept;
  kept = code;
  licence = &kept;
}

int needs_licence(const char* text, size_t length) {
  if (*licence == 7 && length > 1) return text[0] == text[1];
  return length > 0 && text[0] == 'a';
}
