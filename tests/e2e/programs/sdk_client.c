/* Speaks to the library of the Antithesis SDKs as they do. Its argument is its part. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void* library;

static void say(const char* text) {
  ((void (*)(const char*, size_t))dlsym(library, "fuzz_json_data"))(text, strlen(text));
  ((void (*)(void))dlsym(library, "fuzz_flush"))();
}

static void state(const char* type, bool must_hit, bool hit, bool condition, const char* name) {
  const char* const words[] = {"false", "true"};
  char text[512];
  snprintf(text, sizeof text,
           "{\"antithesis_assert\": {\"assert_type\": \"%s\", \"must_hit\": %s, \"hit\": %s, "
           "\"condition\": %s, \"message\": \"%s\", \"details\": {\"left\": 1}, "
           "\"location\": {\"file\": \"shop.go\", \"begin_line\": 12}}}",
           type, words[must_hit], words[hit], words[condition], name);
  say(text);
}

int main(int argc, char** argv) {
  library = dlopen("/usr/lib/libvoidstar.so", RTLD_NOW);
  if (!library || argc != 2) return 1;
  uint64_t (*draw)(void) = dlsym(library, "fuzz_get_random");
  const size_t first_edge =
      ((size_t (*)(size_t, const char*))dlsym(library, "init_coverage_module"))(4, argv[1]);
  say("not JSON");
  state("reachability", true, false, true, "a refund");
  state("reachability", false, false, false, "a negative price");
  state("always", false, false, false, "refunds are whole");
  say("{\"antithesis_setup\": {\"status\": \"complete\"}}");
  if (strcmp(argv[1], "service") == 0) {
    const uint64_t first = draw();
    state("always", true, true, first != draw(), "the service draws");
    pause();
  }
  const uint64_t choice = draw();
  printf("drew %lu\n", choice);
  if (choice == 1) state("always", true, true, false, "stock 1");
  if (choice == 2) state("always", false, true, false, "stock 2");
  if (choice == 3) state("reachability", false, true, false, "a negative price");
  if (choice == 4) state("sometimes", true, true, false, "a sale");
  /* Only the edge differs between these two. */
  if (choice / 2 == 3)
    ((bool (*)(size_t))dlsym(library, "notify_coverage"))(first_edge + choice % 2);
  return choice == 5;
}
