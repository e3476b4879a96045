/* Functions with no bugs, and with rules that their types do not show. */
#include <stddef.h>

/* A NUL must follow the text. */
int needs_nul(const char* text, size_t length);
/* The text must not be empty. */
int needs_some(const char* text, size_t length);
/* `counts` has room for four. */
int needs_room(const char* text, int* counts);
/* `marks` may be null only if the text has no '['. */
int needs_output(const char* text, size_t length, int* marks, size_t capacity);
/* needs_licence_unlock must have been called. */
int needs_licence(const char* text, size_t length);
void needs_licence_unlock(int code);
