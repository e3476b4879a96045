// Usage: parser_fuzzer --parser=NAME CORPUS [LIBFUZZER-OPTION]...; with no name, it lists them.

#include <fmt/core.h>

#include "base/error.h"
#include "base/hash.h"
#include "tests/parsers/entry_points.h"

namespace {

const reprise::ParserEntry* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  using namespace reprise;
  for (const ParserEntry& entry : parser_entries()) {
    if (*argc < 3) fmt::print("{}\n", entry.name);
    if (*argc >= 3 && (*argv)[1] == fmt::format("--parser={}", entry.name)) chosen = &entry;
  }
  if (chosen == nullptr) std::exit(*argc == 1 ? 0 : 2);
  const fs::path corpus = (*argv)[2];
  if (!fs::is_directory(corpus)) return 0;
  for (const Bytes& sample : chosen->samples()) write_file(corpus / hex64(hash64(sample)), sample);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    chosen->read({data, size});
  } catch (const reprise::UsageError&) {
    return 0;
  }
  return 0;
}
