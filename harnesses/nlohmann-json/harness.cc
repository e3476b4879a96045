// Parses the input, and checks that what the library prints parses back to the same text.
#include <cassert>
#include <cstdint>
#include <nlohmann/json.hpp>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto value = nlohmann::json::parse(data, data + size, nullptr, /*allow_exceptions=*/false);
  if (value.is_discarded()) return 0;
  const std::string printed = value.dump();
  const std::string reprinted = nlohmann::json::parse(printed).dump();
  assert(printed == reprinted);
  return 0;
}
