#include "autoharness/build/toolchain.h"

#include <algorithm>

#include "autoharness/sort_by.h"
#include "autoharness/tree.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"

namespace reprise::source {
namespace {

constexpr std::string_view kProductFolder = ".reprise/products";

}  // namespace

Words variant_flags(const std::string& sanitizers) {
  Words flags = {"-O1", "-g"};
  if (sanitizers == kCoverageVariant) {
    append(flags, Words{"-fprofile-instr-generate", "-fcoverage-mapping"});
  } else if (sanitizers != "none") {
    if (sanitizers.empty() ||
        sanitizers.find_first_not_of("abcdefghijklmnopqrstuvwxyz,-") != std::string::npos) {
      throw UsageError(fmt::format("{} is no list of sanitizers", printable(sanitizers)));
    }
    flags.push_back("-fsanitize=" + sanitizers);
  }
  // Much working C trips these at once, as with memcpy(NULL, NULL, 0), which would hide the rest.
  if (contains(sanitizers, "undefined")) {
    flags.emplace_back("-fno-sanitize=alignment,function,vptr,nonnull-attribute,pointer-overflow");
  }
  return flags;
}

Words unit_arguments(const facts::Unit& unit) {
  Words words = {"-x", unit.is_cxx() ? "c++" : "c", "-w"};
  // Older compilers only warn of these, and so may the repository's own.
  if (!unit.is_cxx()) {
    for (const char* name : {"implicit-function-declaration", "implicit-int", "int-conversion",
                             "incompatible-function-pointer-types"}) {
      words.push_back(fmt::format("-Wno-error={}", name));
    }
  }
  append(words, unit.flags());
  for (const std::string& macro : unit.implementation_macros()) words.push_back("-D" + macro);
  words.push_back("./" + unit.file());
  return words;
}

Toolchain::Toolchain(const Sandbox& sandbox, const facts::Facts& facts, std::string sanitizers)
    : sandbox_(sandbox), facts_(facts), sanitizers_(std::move(sanitizers)) {
  fs::create_directories(sandbox.tree() / kProductFolder);
}

Product Toolchain::make(Words command, std::string_view contents,
                        std::string_view extension) const {
  // Without the program's path, which differs from host to host.
  const std::string key =
      ContentKey().add(join(Words(command.begin() + 1, command.end()), "\n")).add(contents).hex();
  const std::string file = fmt::format("{}/{}{}", kProductFolder, key, extension);
  if (fs::exists(sandbox_.tree() / file)) return {file};
  command.push_back(file + ".partial");
  Finished finished = sandbox_.run(command);
  if (!finished.ok()) return {"", std::move(finished.output)};
  fs::rename(sandbox_.tree() / command.back(), sandbox_.tree() / file);
  return {file};
}

Product Toolchain::compile(const facts::Unit& unit) const {
  Words command = {
      sandbox_.inner_reprise(),   unit.is_cxx() ? "c++" : "cc", "-c",
      "-ffile-compilation-dir=.", "-ffunction-sections",        "-Dmain=reprise_replaced_main"};
  append(command, variant_flags(sanitizers_));
  append(command, unit_arguments(unit));
  command.emplace_back("-o");
  return make(command, text_or_nothing(sandbox_.tree() / unit.file()), ".o");
}

Words Toolchain::build_library() {
  std::vector<const facts::Unit*> units;
  for (const facts::Unit& unit : facts_.units()) {
    if (unit.role() == facts::Unit::LIBRARY || !unit.implementation_macros().empty()) {
      units.push_back(&unit);
    }
  }
  // Of two that define a symbol, the linker takes the first.
  sort_by(units, [](const facts::Unit* unit) { return unit->has_main(); });
  std::vector<Product> objects(units.size());
  sandbox_.in_parallel(units.size(), [&](size_t i) { objects[i] = compile(*units[i]); });

  Words notes;
  Words members;
  for (size_t i = 0; i < units.size(); ++i) {
    if (objects[i]) {
      members.push_back(objects[i].file);
    } else {
      notes.push_back(fmt::format("Left out {}, which does not compile: {}",
                                  printable(units[i]->file()), first_error(objects[i].errors)));
    }
  }
  const std::string list = fmt::format("{}/members", kProductFolder);
  write_file(sandbox_.tree() / list, bytes_of(join(members, "\n")));
  const Product archive = make({"sh", "-c", R"(rm -f "$1" && llvm-ar-19 qcs "$1" "@$0")", list},
                               join(members, "\n"), ".a");
  if (!archive) throw HostError("cannot make an archive: " + first_error(archive.errors));
  library_ = archive.file;
  return notes;
}

Product Toolchain::link(const Words& objects) const {
  REPRISE_ASSERT(!library_.empty());
  const bool has_cxx = std::ranges::any_of(facts_.units(), &facts::Unit::is_cxx);
  // A header that defines its functions does so in each harness that includes it.
  Words command = {sandbox_.inner_reprise(), has_cxx ? "c++" : "cc", "-fuse-ld=lld", "-pthread",
                   "-Wl,--allow-multiple-definition"};
  append(command, variant_flags(sanitizers_));
  append(command, objects);
  append(command, Words{library_, "-Wl,--as-needed"});
  append(command, facts_.libraries());
  command.emplace_back("-o");
  return make(command, "", "");
}

Product Toolchain::with_entry_renamed(const std::string& object, const std::string& name) const {
  return make({"llvm-objcopy-19", "--redefine-sym=LLVMFuzzerTestOneInput=" + name, object}, "",
              ".o");
}

}  // namespace reprise::source
