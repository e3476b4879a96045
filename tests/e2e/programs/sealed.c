/* Takes only inputs that its own mutator has sealed: scrambled, with a checksum. It crashes on one
 * that has been through the crossover and holds a password. The mutator crashes now and then too.
 */
#include <reprise.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

enum { kMaxTextBytes = 40, kCrossed = 0xc5 };

static uint8_t scramble(uint8_t* to, const uint8_t* from, size_t size) {
  uint8_t sum = 1;
  for (size_t i = 0; i < size; ++i) {
    to[i] = from[i] ^ (0x5a + 7 * i);
    sum = sum * 3 + (to[i] & from[i]);
  }
  return sum;
}

/* An input is the scrambled text, the checksum, and a mark that only a crossover sets. */
static size_t text_size(size_t size) { return size < 2 || size > kMaxTextBytes + 2 ? 0 : size - 2; }

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  if (seed % 1000 == 0) abort();
  uint8_t text[kMaxTextBytes];
  const uint8_t mark = size > 0 && data[size - 1] == kCrossed ? kCrossed : 0;
  scramble(text, data, text_size(size));
  size = LLVMFuzzerMutate(text, text_size(size), sizeof text);
  if (size + 2 > max_size) return 0;
  data[size] = scramble(data, text, size);
  data[size + 1] = mark;
  return size + 2;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t size, const uint8_t* second,
                                 size_t second_size, uint8_t* out, size_t max_size, unsigned seed) {
  (void)second, (void)second_size, (void)seed;
  if (size == 0 || size > max_size) return 0;
  memcpy(out, first, size);
  out[size - 1] = kCrossed;
  return size;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  uint8_t text[kMaxTextBytes];
  const size_t length = text_size(size);
  if (length == 0) return 0;
  REPRISE_CHECK(scramble(text, data, length) == data[length], "a stranger changed the input");
  if (data[length + 1] != kCrossed) return 0;
  if (length >= 9 && memcmp(text, "swordfish", 9) == 0) abort();
  return 0;
}
