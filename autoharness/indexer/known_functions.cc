#include "autoharness/indexer/known_functions.h"

#include "autoharness/source_facts.pb.h"
#include "autoharness/text.h"

namespace reprise::source {

uint32_t library_traits(const std::string& name, int index) {
  uint32_t traits = 0;
  if (is_any_of(name, {"strlen", "strcmp", "strcasecmp", "strchr", "strrchr", "strstr", "strdup",
                       "strspn", "strcspn", "strpbrk", "strtok", "strtok_r", "atoi", "atol", "atof",
                       "puts"}) ||
      (index == 0 && is_any_of(name, {"sscanf", "strtol", "strtoul", "strtod", "strtoll"})) ||
      (index == 1 && is_any_of(name, {"strcpy", "strcat", "stpcpy"}))) {
    traits |= facts::TERMINATED;
  }
  if (index == 0 && is_any_of(name, {"fopen", "fopen64", "open", "open64", "opendir", "stat",
                                     "basic_ifstream", "basic_ofstream", "basic_fstream"})) {
    traits |= facts::OPENED;
  }
  if (index == 0 && is_any_of(name, {"memset", "bzero"})) traits |= facts::CLEARED;
  if ((index == 0 && is_any_of(name, {"printf", "vprintf"})) ||
      (index == 1 && is_any_of(name, {"fprintf", "vfprintf", "sprintf", "vsprintf"})) ||
      (index == 2 && is_any_of(name, {"snprintf", "vsnprintf"}))) {
    traits |= facts::FORMAT;
  }
  return traits;
}

bool copies_or_allocates(const std::string& name) {
  return is_any_of(name,
                   {"memcpy",  "memmove", "memset",   "strcpy",   "strncpy", "stpcpy", "strcat",
                    "strncat", "sprintf", "snprintf", "vsprintf", "sscanf",  "fread",  "read",
                    "malloc",  "calloc",  "realloc",  "alloca",   "copy",    "copy_n", "resize"});
}

}  // namespace reprise::source
