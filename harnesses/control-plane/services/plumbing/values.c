#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "service.h"

void reply(struct request* request, const char* format, ...) {
  size_t size = request->reply_size;
  if (size > 0 && request->reply[size - 1] == ',' && strchr("]}", format[0]) != NULL) --size;
  va_list arguments;
  va_start(arguments, format);
  size += vsnprintf(request->reply + size, sizeof request->reply - size, format, arguments);
  va_end(arguments);
  request->reply_size = size < sizeof request->reply ? size : sizeof request->reply - 1;
}

int succeed(struct request* request) {
  reply(request, "{\"success\":true}");
  return 200;
}

int refuse(struct request* request, int status, const char* reason) {
  reply(request, "{\"error\":\"%s\"}", reason);
  return status;
}

const cJSON* member_of(const cJSON* object, const char* key) {
  return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char* text_at(const cJSON* object, const char* key) {
  const char* text = cJSON_GetStringValue(member_of(object, key));
  return text != NULL ? text : "";
}

int number_at(const cJSON* object, const char* key) {
  const double number = cJSON_GetNumberValue(member_of(object, key));
  return number >= 0 && number < 1e6 && number == (int)number ? (int)number : -1;
}

int index_of(const char* word, const char* const* names, int count) {
  for (int i = 0; word != NULL && i < count; ++i) {
    if (strcmp(word, names[i]) == 0) return i;
  }
  return -1;
}

bool is_name(const char* text) {
  const size_t size = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-");
  return size > 0 && size < kNameBytes && text[size] == '\0';
}

void copy_name(char to[kNameBytes], const char* name) { snprintf(to, kNameBytes, "%s", name); }
