/* Keeps a fuzzer saving: 256 faults, each in a function of its own, and many paths around them. */
#include <reprise.h>

static volatile unsigned steps;

#define FOUR(each, name) each(name##0) each(name##1) each(name##2) each(name##3)
#define SIXTEEN(each, name) \
  FOUR(each, name##0) FOUR(each, name##1) FOUR(each, name##2) FOUR(each, name##3)
#define SIXTY_FOUR(each, name) \
  SIXTEEN(each, name##0) SIXTEEN(each, name##1) SIXTEEN(each, name##2) SIXTEEN(each, name##3)
#define ALL(each) \
  SIXTY_FOUR(each, part0) SIXTY_FOUR(each, part1) SIXTY_FOUR(each, part2) SIXTY_FOUR(each, part3)

#define DEFINE_PART(name)                                         \
  static void name(const uint8_t* data, size_t size) {            \
    for (size_t i = 2; i < size && i < 40; ++i) steps += data[i]; \
    REPRISE_CHECK(data[1] % 8 != 5, #name " failed");             \
  }
#define LIST_PART(name) name,

ALL(DEFINE_PART)

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static void (*const kParts[])(const uint8_t*, size_t) = {ALL(LIST_PART)};
  if (size >= 2) kParts[data[0]](data, size);
  return 0;
}
