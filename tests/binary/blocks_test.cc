#include "binary/blocks.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/subprocess.h"

namespace reprise {
namespace {

/// Blocks start at 0, 4 and 8 of `choose`. The table after it would decode as more of them.
constexpr std::string_view kBranchyAssembly = R"(
  .text
  .globl choose
choose:
  .cfi_startproc
  test %edi, %edi
  jz 1f
  inc %eax
  ret
  nop
1:
  dec %eax
  ret
  .cfi_endproc
  .byte 0x74, 0x00, 0x74, 0x00, 0xc3
)";

TEST(Blocks, StartAtBranchesAndStayOutOfData) {
  const TemporaryFolder folder;
  write_file(folder.path() / "code.s", bytes_of(kBranchyAssembly));
  const CommandResult built =
      run_command({.command = {"clang-19", "-shared", "-nostdlib", "-s", "code.s", "-o", "code.so"},
                   .folder = folder.path()});
  ASSERT_EQ(built.exit_code, 0) << built.errors;
  const Bytes contents = read_file(folder.path() / "code.so");
  const ElfFile file(contents, "code.so");
  const uint64_t start = file.section(".text")->offset;
  EXPECT_THAT(find_blocks(file), testing::ElementsAre(start, start + 4, start + 8));
}

}  // namespace
}  // namespace reprise
