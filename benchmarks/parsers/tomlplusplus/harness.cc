// Parses the input as a TOML document.
#include <cstdint>

#define TOML_ASSERT(condition) static_assert(true)  // As in a release build.
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  (void)toml::parse(std::string_view(reinterpret_cast<const char*>(data), size));
  return 0;
}
