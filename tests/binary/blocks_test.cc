#include "binary/blocks.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/subprocess.h"
#include "binary/block_words.h"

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

/// The first block uses a keyword, a message, a string with a length, and text in an immediate.
constexpr std::string_view kWordyAssembly = R"(
  .text
parse:
  .cfi_startproc
  lea verb(%rip), %rsi
  lea message(%rip), %rsi
  lea packed(%rip), %rax
  mov $5, %ebx
  cmpl $0x54495551, (%rdi)
  jz 1f
  lea later(%rip), %rsi
  lea commands(%rip), %rdi
  cmp $0x12345, %eax
1:
  ret
  .cfi_endproc
  .section .rodata
verb: .asciz "LOGIN"
message: .asciz "no such user"
later: .asciz "LOGOUT"
packed: .ascii "gaugecounterhistogramsummaryuntypedlabel"
get: .asciz "get"
put: .asciz "put"
  .section .data.rel.ro, "aw"
  .balign 8
commands: .quad get, 1, put, 2
  .zero 64
  .quad verb
)";

Bytes stripped_library(std::string_view assembly) {
  const TemporaryFolder folder;
  write_file(folder.path() / "code.s", bytes_of(assembly));
  const CommandResult built =
      run_command({.command = {"clang-19", "-shared", "-nostdlib", "-s", "code.s", "-o", "code.so"},
                   .folder = folder.path()});
  EXPECT_EQ(built.exit_code, 0) << built.errors;
  return read_file(folder.path() / "code.so");
}

TEST(Blocks, StartAtBranchesAndStayOutOfData) {
  const Bytes contents = stripped_library(kBranchyAssembly);
  const ElfFile file(contents, "code.so");
  const uint64_t start = file.section(".text")->offset;
  EXPECT_THAT(find_blocks(file), testing::ElementsAre(start, start + 4, start + 8));
}

TEST(Blocks, GiveTheKeywordsThatTheyUse) {
  const Bytes contents = stripped_library(kWordyAssembly);
  const ElfFile file(contents, "code.so");
  const std::vector<uint32_t> blocks = find_blocks(file);
  ASSERT_EQ(blocks.size(), 3);
  EXPECT_THAT(words_of_block(file, blocks[0]), testing::ElementsAre("LOGIN", "gauge", "QUIT"));
  EXPECT_THAT(words_of_block(file, blocks[1]), testing::ElementsAre("LOGOUT", "get", "put"));
  EXPECT_THAT(words_of_block(file, blocks[1], /*with_numbers=*/true),
              testing::ElementsAre("LOGOUT", "get", "put", "\x45\x23\x01"));
}

}  // namespace
}  // namespace reprise
