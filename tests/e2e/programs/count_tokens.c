/* Debian's jsmn, with code that runs before the snapshot, in a child process, and never. */
#include <jsmn.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kMaxTokens = 32 };

static volatile int total;

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  total = *argc > 0 && *argv != NULL;
  return 0;
}

static void count_in_child(int count) {
  if (fork() == 0) {
    total += count; /* IN THE CHILD */
    _exit(0);
  }
  wait(NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  jsmn_parser parser;
  jsmntok_t tokens[kMaxTokens];
  jsmn_init(&parser);
  const int count = jsmn_parse(&parser, (const char*)data, size, tokens, kMaxTokens);
  if (count == 2) count_in_child(count);
  if (total < 0) { /* NEVER TRUE */
    total += 1;
    total *= 3;
    total -= count;
    total ^= 5;
    total /= 7;
    total |= 9;
    total &= 11;
  }
  return 0;
}
