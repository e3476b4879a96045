/* Tokenises the input and checks that every token lies inside it. */
#include <assert.h>
#include <jsmn.h>
#include <stdint.h>

enum { kMaxTokens = 256 };

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  jsmn_parser parser;
  jsmntok_t tokens[kMaxTokens];
  jsmn_init(&parser);
  const int count = jsmn_parse(&parser, (const char*)data, size, tokens, kMaxTokens);
  for (int i = 0; i < count; ++i) {
    assert(0 <= tokens[i].start && tokens[i].start <= tokens[i].end);
    assert((size_t)tokens[i].end <= size);
  }
  return 0;
}
