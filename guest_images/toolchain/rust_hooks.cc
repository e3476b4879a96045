#include "guest_images/toolchain/rust_hooks.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "binary/foreign_hooks.h"

namespace reprise {
namespace {

constexpr uint8_t kNoOperation[kHookCallBytes] = {0x0f, 0x1f, 0x44, 0x00, 0x00};

bool is_foreign_source(std::string_view file, const std::vector<fs::path>& plain_crates) {
  for (const char* folder :
       {"/library/core/src/", "/library/alloc/src/", "/library/std/src/", "/rust/deps/"}) {
    if (file.find(folder) != std::string_view::npos) return true;
  }
  return std::ranges::any_of(
      plain_crates, [&](const fs::path& crate) { return file.starts_with(crate.native() + '/'); });
}

}  // namespace

void remove_foreign_hooks(const fs::path& program, const std::vector<fs::path>& plain_crates) {
  Bytes contents = read_file(program);
  std::map<std::string_view, bool> verdicts;
  const std::vector<uint64_t> calls =
      find_foreign_hooks(contents, program, [&](std::string_view file) {
        const auto [verdict, is_new] = verdicts.try_emplace(file);
        if (is_new) verdict->second = is_foreign_source(file, plain_crates);
        return verdict->second;
      });
  if (calls.empty()) return;
  for (const uint64_t offset : calls) std::ranges::copy(kNoOperation, &contents[offset]);
  // In place: cargo has a second link to this file, and would restore it from that one.
  const Fd file = Fd::checked(::open(program.c_str(), O_WRONLY | O_CLOEXEC),
                              "cannot change " + program.string());
  write_all(file.get(), contents, program.native());
}

}  // namespace reprise
