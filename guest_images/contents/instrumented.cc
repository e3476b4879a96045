#include "guest_images/contents/instrumented.h"

#include <fmt/core.h>

#include "agents/abi/abi.h"
#include "base/error.h"
#include "binary/go_program.h"

namespace reprise {
namespace {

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

Build build_of(ByteView program) {
  const std::optional<ElfFile> elf = as_loadable_elf(program, "the program");
  if (!elf || !elf->is_executable()) return Build::other;
  if (is_instrumented_go(*elf)) {
    return has_go_function(*elf, "MainStart") ? Build::go_test : Build::go;
  }
  if (!elf->section(".reprise")) return Build::other;
  return elf->section(".reprise.entry") ? Build::harness : Build::own_main;
}

bool plays_scripts(ByteView program) {
  const std::optional<ElfFile> elf = as_loadable_elf(program, "the harness");
  return elf && elf->section(".reprise.script");
}

void check_is_harness(ByteView program, const std::string& name) {
  if (!is_x86_64_elf(program)) {
    throw UsageError(name + " is not a harness: it is not a whole x86-64 ELF file");
  }
  const ElfFile file(program, name);
  if (!file.is_executable()) {
    throw UsageError(name + " is not a harness: it is a library or an object file, not a program");
  }
  if (build_of(program) == Build::go_test) return;
  if (!file.section(".reprise")) {
    throw UsageError(name +
                     " is not a harness: it was not built with `reprise cc`. Build it so, run it "
                     "as a command (`fuzz ... -- PROGRAM [@@]`), or name it in a manifest with an "
                     "[input] table");
  }
  if (!file.section(".reprise.entry")) {
    throw UsageError(name +
                     " is not a harness: it has its own main, which never calls reprise_snapshot. "
                     "Add that call, or leave main out and define LLVMFuzzerTestOneInput");
  }
}

}  // namespace reprise
