#pragma once

#include <string>
#include <vector>

#include "binary/elf_file.h"

namespace reprise {

inline constexpr size_t kMaxInstructionBytes = 15;

/// The size of the x86-64 instruction that `code` starts with; 0 if it starts with none.
size_t instruction_length(ByteView code);

/// Whether the instruction that `code` starts with names memory that it writes.
bool writes_memory(ByteView code);

struct HardwareRandomUse {
  uint64_t address = 0;
  std::string_view mnemonic;  ///< "rdrand" or "rdseed".
};

/// The instructions in `file` that read the CPU's random number generator.
std::vector<HardwareRandomUse> find_hardware_random(const ElfFile& file);

/// Turns machine code into text, in Intel syntax.
class Disassembler {
 public:
  Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;
  ~Disassembler();

  /// The instruction that `code`, which lies at `address`, starts with, or "(bad)".
  std::string text(ByteView code, uint64_t address) const;

 private:
  size_t handle_ = 0;
};

}  // namespace reprise
