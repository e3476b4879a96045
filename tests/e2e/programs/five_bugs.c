/* Five bugs, by the first byte of the input; the rest of it varies how each shows. Upper-case
 * letters give a leak, an endless loop and a long one. */
#include <assert.h>
#include <reprise.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline)) static

static volatile size_t sink;
static char* volatile block;

/* A short distance lands in a red zone, and a long one in unmapped memory. */
static inline __attribute__((always_inline)) void store_at(size_t distance) { block[distance] = 1; }

APART void overflow(const uint8_t* data) {
  block = malloc(16);
  store_at(data[1] % 2 ? 16 + data[2] % 8 : ((size_t)data[2] + 1) << 20);
}

APART void use_after_free(const uint8_t* data) {
  block = malloc(1 + data[1]);
  free(block);
  sink = (uint8_t)block[data[2] % (1 + data[1])];
}

APART void null_read(const uint8_t* data) { sink = (uint8_t)block[data[1]]; }

APART void check_depth(int depth, int left) {
  if (left > 0) check_depth(depth + 1, left - 1);
  assert(depth < 0);
  sink = depth;
}

APART void echo(const uint8_t* data, size_t size) {
  fwrite(data, 1, size, stdout);
  reprise_fail("%.*s", (int)size - 1, data + 1); /* </td><img src=x id=injected> ``` | */
}

APART void leak(size_t size) {
  for (int i = 0; i < 4; ++i) block = malloc(size);
}

APART void count_to(size_t end) {
  for (size_t i = 0; i < end; ++i) sink = i;
}

APART void count_for_ever(void) {
  for (;;) ++sink;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 3) return 0;
  if (data[0] == 'o') overflow(data);
  if (data[0] == 'u') use_after_free(data);
  if (data[0] == 'n') null_read(data);
  if (data[0] == 'a') check_depth(0, data[1] % 20);
  if (data[0] == 'e') echo(data, size);
  if (data[0] == 'L') leak(size);
  if (data[0] == 'C') count_to((size_t)data[1] * 10000);
  if (data[0] == 'F') count_for_ever();
  return 0;
}
