/* The properties of reprise.h. */
#include "agents/runtime/properties.h"

#include "agents/runtime/include/reprise.h"
#include "agents/runtime/runtime.h"

enum { kRememberedProperties = 4096 };

/* The linker gathers those of this program or library. */
extern const char* const __start_reprise_properties[] __attribute__((weak, visibility("hidden")));
extern const char* const __stop_reprise_properties[] __attribute__((weak, visibility("hidden")));

/* A property in a loop would otherwise fill the log. */
static bool reprise_is_news(uint64_t key) {
  static uint64_t told[kRememberedProperties];
  for (uint64_t i = 0; i < kRememberedProperties; ++i) {
    uint64_t* slot = &told[((key >> 32) + i) % kRememberedProperties];
    if (*slot == key) return false;
    if (*slot != 0) continue;
    *slot = key;
    return true;
  }
  return true;
}

void reprise_tell_property(const char* property, bool is_met) {
  if (!reprise_in_guest && !reprise_connect()) return;
  uint64_t key = is_met;
  size_t size = 0;
  for (; property[size] != 0; ++size)
    key = reprise_default_draw(key * 257 + (uint8_t)property[size]);
  if (!reprise_is_news(key)) return;
  reprise_syscall(REPRISE_SYSCALL, REPRISE_CALL_RECORD, (uint64_t)property,
                  REPRISE_RECORD_TAG(REPRISE_RECORD_PROPERTY, is_met, size));
  if (is_met) reprise_call(REPRISE_CALL_FEATURE, key, 0);
}

void reprise_judge_property(const char* property, bool holds, const char* details) {
  const bool may_fail = property[0] == REPRISE_PROPERTY_SOMETIMES;
  if (!holds && !may_fail)
    reprise_fail(REPRISE_BROKEN_PROPERTY "%s` is broken%s", property + 1, details);
  reprise_tell_property(property, holds);
}

void reprise_check_property(const char* const* property, int holds) {
  reprise_judge_property(*property, holds != 0, "");
}

static __attribute__((constructor)) void reprise_declare_properties(void) {
  for (const char* const* one = __start_reprise_properties; one != __stop_reprise_properties;
       ++one) {
    reprise_tell_property(*one, false);
  }
}
