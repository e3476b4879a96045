#pragma once

#include <array>
#include <string>
#include <vector>

#include "binary/elf_file.h"

namespace reprise {

inline constexpr size_t kMaxInstructionBytes = 15;

/// The size of the x86-64 instruction that `code` starts with; 0 if it starts with none.
size_t instruction_length(ByteView code);

struct MemoryOperand {
  uint64_t address = 0;
  uint64_t size = 0;
  bool is_written = false;
};

struct InstructionEffects {
  std::vector<MemoryOperand> memory;
  bool jumps = false;  ///< Or calls, or returns.
};

/// What the instruction that `code` starts with would do. The registers are in DWARF's order.
InstructionEffects effects_of(ByteView code, const std::array<uint64_t, 17>& registers);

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
