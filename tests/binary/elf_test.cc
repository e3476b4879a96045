#include <gmock/gmock.h>

#include "base/error.h"
#include "base/resources.h"
#include "base/rng.h"
#include "binary/instructions.h"
#include "binary/shared_libraries.h"

namespace reprise {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(ElfFile, ReadsThisProgram) {
  const Bytes bytes = read_file(own_executable());
  const ElfFile elf(bytes, "self");
  EXPECT_TRUE(elf.is_executable());
  const ElfSection text = elf.section(".text").value();
  EXPECT_LT(elf.symbol("main").value().address - text.address, text.size);
  EXPECT_THAT(elf.imports(), Contains("__libc_start_main"));
  EXPECT_THAT(elf.linkage().needed, Contains("libc.so.6"));
  EXPECT_EQ(elf.linkage().interpreter, "/lib64/ld-linux-x86-64.so.2");
}

TEST(ElfFile, RefusesATruncatedFile) {
  const Bytes bytes = read_file("/bin/true");
  for (const size_t size :
       {size_t{0}, size_t{63}, size_t{64}, bytes.size() / 2, bytes.size() - 1}) {
    EXPECT_THAT([&] { ElfFile(ByteView(bytes).first(size), "cut"); },
                ThrowsMessage<UsageError>(HasSubstr("cut: ")));
  }
}

TEST(ElfFile, ReadsOrRefusesDamagedHeaders) {
  const Bytes original = read_file("/bin/true");
  Rng rng(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    Bytes bytes = original;
    for (int i = 0; i < 4; ++i) {
      const size_t distance = rng.below(2048);
      bytes[rng.one_in(2) ? distance : bytes.size() - 1 - distance] = rng.next();
    }
    try {
      const ElfFile elf(bytes, "damaged");
      elf.symbols();
      elf.linkage();
    } catch (const UsageError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(SharedLibraries, ListsTheInterpreterFirstAndIndirectNeeds) {
  const auto libraries = shared_libraries(read_file(own_executable()), "/bin/self");
  EXPECT_TRUE(libraries.at(0).is_interpreter);
  EXPECT_THAT(libraries, Contains(Field(&SharedLibrary::name, "libz.so.1")).Times(1));
  EXPECT_THAT(libraries, Contains(Field(&SharedLibrary::name, "libc.so.6")).Times(1));
}

TEST(SharedLibraries, SearchesOnlyUnderTheRootAndNamesWhatIsMissing) {
  const Bytes program = read_file("/bin/true");
  const auto ours = shared_libraries(program, "/bin/true");
  const TemporaryFolder root;
  write_file(root.path() / "lib64/ld-linux-x86-64.so.2", read_file(ours.at(0).file));
  write_file(root.path() / "opt/lib/libc.so.6", read_file(ours.at(1).file));
  const auto search = [&] { return shared_libraries(program, "/bin/true", {{root.path()}}); };
  EXPECT_THAT(search, ThrowsMessage<UsageError>(HasSubstr("/bin/true needs libc.so.6")));

  write_file(root.path() / "etc/ld.so.conf", bytes_of("include ld.so.conf.d/*.conf\n"));
  write_file(root.path() / "etc/ld.so.conf.d/opt.conf", bytes_of("/opt/lib  # ours\n"));
  EXPECT_EQ(search().at(1).path, "/opt/lib/libc.so.6");
}

TEST(ResolveUnder, LinksStayInsideTheRoot) {
  const TemporaryFolder root;
  write_file(root.path() / "etc/inside", {});
  fs::create_symlink("/etc", root.path() / "absolute");
  fs::create_symlink("../../../../etc", root.path() / "relative");
  fs::create_symlink("loop", root.path() / "loop");
  for (const std::string folder : {"/absolute", "/relative", "/../../../etc"}) {
    EXPECT_EQ(resolve_under(root.path(), folder + "/inside"), root.path() / "etc/inside");
    EXPECT_EQ(resolve_under(root.path(), folder + "/passwd"), std::nullopt);
  }
  EXPECT_EQ(resolve_under(root.path(), "/loop"), std::nullopt);
}

[[gnu::used]] void read_hardware_random() asm("read_hardware_random");
void read_hardware_random() {
  // The first instruction has RDRAND's bytes in its operand.
  asm volatile("mov $0xf0c70f, %%eax; rdseed %%rax" ::: "rax");
}

TEST(Instructions, FindsHardwareRandomOnlyAtInstructionBoundaries) {
  const Bytes bytes = read_file(own_executable());
  const ElfFile elf(bytes, "self");
  const ElfSymbol function = elf.symbol("read_hardware_random").value();
  std::vector<HardwareRandomUse> uses = find_hardware_random(elf);
  std::erase_if(uses, [&](auto use) { return use.address - function.address >= function.size; });
  ASSERT_EQ(uses.size(), 1);
  EXPECT_EQ(uses[0].mnemonic, "rdseed");
}

TEST(Instructions, DecodesAndLists) {
  const Bytes call = {0xe8, 0x0b, 0, 0, 0, 0x90};
  EXPECT_EQ(instruction_length(call), 5);
  EXPECT_EQ(instruction_length(ByteView(call).first(3)), 0);
  EXPECT_EQ(Disassembler().text(call, 0x1000), "call 0x1010");
  EXPECT_EQ(Disassembler().text(ByteView(call).first(3), 0), "(bad)");
}

}  // namespace
}  // namespace reprise
