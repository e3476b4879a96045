#include "guest_images/contents/instrumented.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agents/abi/abi.h"
#include "base/error.h"
#include "base/files.h"
#include "binary/elf_file.h"

namespace reprise {
namespace {

/// Prefixes of the imports through which code can get a second task, or memory that one shares.
constexpr std::string_view kConcurrencyImports[] = {
    "pthread_create", "thrd_create", "_ZNSt6thread", "_ZNSt3__16thread",
    "clone",          "__clone",     "fork",         "_Fork",
    "vfork",          "daemon",      "system",       "popen",
    "posix_spawn",    "wordexp",     "mmap",         "shmat",
    "syscall",        "dlsym",       "dlvsym",       "timer_create",
    "mq_notify",      "aio_",        "lio_listio",   "getaddrinfo_a"};

/// These can do all of the above, but only when asked through such an import.
constexpr std::string_view kLanguageRuntimes[] = {"ld-linux",     "libc.so",     "libm.so",
                                                  "libstdc++.so", "libgcc_s.so", "libresolv.so"};

constexpr uint8_t kCallOpcode = 0xe8;
constexpr uint8_t kFiveByteNop[] = {0x0f, 0x1f, 0x44, 0x00, 0x00};

template <typename Prefixes>
bool has_prefix_among(std::string_view name, const Prefixes& prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

/// An image may hold anything that merely looks like ELF, such as samples for a parser.
std::optional<ElfFile> as_loadable_elf(ByteView contents, const std::string& name) {
  if (!is_x86_64_elf(contents)) return std::nullopt;
  try {
    ElfFile file(contents, name);
    file.linkage();
    return file;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

bool may_be_concurrent(const ElfFile& file) {
  // Imports say nothing about a static program. Sanitizers show by their import of dlsym.
  if (file.linkage().needed.empty()) return true;
  return std::ranges::any_of(file.imports(), [](std::string_view name) {
    return has_prefix_among(name, kConcurrencyImports);
  });
}

/// Needs no decoder: five other bytes spell a call to a given hook with a chance of 2^-40.
size_t drop_memory_hooks(Bytes& contents, const std::string& name) {
  const ElfFile file(contents, name);
  std::set<uint64_t> hooks;
  for (const ElfSymbol& symbol : file.symbols()) {
    if (symbol.name.starts_with("__sanitizer_cov_load") ||
        symbol.name.starts_with("__sanitizer_cov_store")) {
      hooks.insert(symbol.address);
    }
  }
  size_t count = 0;
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0) continue;
    for (size_t end = sizeof kFiveByteNop; end <= section.contents.size(); ++end) {
      uint8_t* call = &contents[section.offset + end - sizeof kFiveByteNop];
      if (*call == kCallOpcode && hooks.contains(section.address + end + load<int32_t>(call + 1))) {
        std::ranges::copy(kFiveByteNop, call);
        ++count;
      }
    }
  }
  return count;
}

}  // namespace

void check_abi_version(ByteView file, const std::string& name) {
  const std::optional<ElfFile> elf = as_loadable_elf(file, name);
  const std::optional<ElfSection> section = elf ? elf->section(".reprise") : std::nullopt;
  if (!section || section->contents.size() < sizeof(uint32_t)) return;
  const auto version = load<uint32_t>(section->contents.data());
  if (version == REPRISE_ABI_VERSION) return;
  throw UsageError(
      fmt::format("{} was built for version {} of the guest ABI, and this is version {}; build it "
                  "again with this `reprise cc`",
                  name, version, REPRISE_ABI_VERSION));
}

void check_is_harness(ByteView program, const std::string& name) {
  if (!is_x86_64_elf(program)) {
    throw UsageError(name + " is not a harness: it is not a whole x86-64 ELF file");
  }
  const ElfFile file(program, name);
  if (!file.is_executable()) {
    throw UsageError(name + " is not a harness: it is a library or an object file, not a program");
  }
  if (!file.section(".reprise")) {
    throw UsageError(name +
                     " is not a harness: it was not built with `reprise cc`. Build it so, or name "
                     "it in a manifest with an [input] table");
  }
  if (!file.section(".reprise.entry")) {
    throw UsageError(name +
                     " is not a harness: it has its own main, which never calls reprise_snapshot. "
                     "Add that call, or leave main out and define LLVMFuzzerTestOneInput");
  }
}

size_t drop_memory_hooks_if_single_task(ImageTree& tree) {
  std::vector<std::string> instrumented;
  for (const auto& [path, entry] : tree.entries()) {
    if (has_prefix_among(fs::path(path).filename().native(), kLanguageRuntimes)) continue;
    const std::optional<ElfFile> file = as_loadable_elf(entry.contents, path);
    if (!file) continue;
    if (may_be_concurrent(*file)) return 0;
    if (file->section(".reprise")) instrumented.push_back(path);
  }
  size_t count = 0;
  for (const std::string& path : instrumented) {
    count += drop_memory_hooks(tree.find(path)->contents, path);
  }
  return count;
}

}  // namespace reprise
