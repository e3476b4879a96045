/* Commits the fault that its argument names. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static volatile int eight = 8;
static volatile int zero;
static char table[8];
static char* volatile kept;

static void keep_local(void) {
  char local[8] = {0};
  kept = local;
}

int main(int argc, char** argv) {
#define WHEN(name) if (argc > 1 && strcmp(argv[1], name) == 0)
  char on_stack[8] = {0};
  char* block = malloc(8);
  WHEN("heap-read") return block[eight];
  WHEN("heap-write") block[eight] = 1;
  WHEN("stack-write") memset(on_stack, 1, eight + 1);
  WHEN("global-write") memset(table, 1, eight + 1);
  WHEN("overlap") memcpy(block, block + 1, eight - 1);
  WHEN("huge") kept = malloc((size_t)eight << 50);
  WHEN("bad-free") free(block + eight / 2);
  WHEN("leak") {
    for (int i = 0; i < 4; ++i) kept = malloc(40);
  }
  free(block);
  WHEN("use-after-free") return block[0];
  WHEN("double-free") free(block);
  WHEN("use-after-return") {
    keep_local();
    return kept[0];
  }
  WHEN("overflow") return INT_MAX + eight;
  WHEN("divide") return eight / zero;
  WHEN("shift") return 1 << (eight * 8);
  WHEN("index") return table[eight];
  WHEN("null") return *kept;
  WHEN("misaligned") return *(int*)(on_stack + 1);
  WHEN("float-cast") return (int)(eight * 1e30);
  return 0;
}
