#include "binary/instructions.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>
#include <elf.h>

#include <optional>

#include "base/error.h"

namespace reprise {
namespace {

std::optional<ZydisDecodedInstruction> decode_minimal(ByteView code) {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&made, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return made;
  }();
  ZydisDecodedInstruction instruction;
  const ZyanStatus status =
      ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &instruction);
  return ZYAN_SUCCESS(status) ? std::optional(instruction) : std::nullopt;
}

/// One past the last place that has the opcode of RDRAND or RDSEED. Decoding is slow, and most
/// files need none.
size_t end_of_random_opcodes(ByteView code) {
  const std::string_view text = text_of(code);
  size_t end = 0;
  for (size_t at = 0; (at = text.find("\x0f\xc7", at)) != std::string_view::npos; ++at) {
    if (at + 2 < code.size() && code[at + 2] >= 0xf0) end = at + 1;
  }
  return end;
}

}  // namespace

size_t instruction_length(ByteView code) {
  const auto instruction = decode_minimal(code);
  return instruction ? instruction->length : 0;
}

InstructionEffects effects_of(ByteView code, const std::array<uint64_t, 17>& registers) {
  ZydisDisassembledInstruction instruction;
  if (code.empty() || !ZYAN_SUCCESS(ZydisDisassembleIntel(
                          ZYDIS_MACHINE_MODE_LONG_64, 0, code.data(), code.size(), &instruction))) {
    return {};
  }
  const auto value_of = [&](ZydisRegister name) -> uint64_t {
    constexpr size_t kDwarfNumbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    if (name == ZYDIS_REGISTER_RIP) return registers.back() + instruction.info.length;
    const auto number = static_cast<size_t>(name - ZYDIS_REGISTER_RAX);
    return number < std::size(kDwarfNumbers) ? registers[kDwarfNumbers[number]] : 0;
  };
  InstructionEffects effects{.jumps = instruction.info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE};
  for (const ZydisDecodedOperand& operand :
       std::span(instruction.operands, instruction.info.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    const auto& memory = operand.mem;
    effects.memory.push_back(
        {value_of(memory.base) + value_of(memory.index) * memory.scale + memory.disp.value,
         operand.size / 8U, (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0});
  }
  return effects;
}

std::vector<HardwareRandomUse> find_hardware_random(const ElfFile& file) {
  std::vector<HardwareRandomUse> uses;
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0) continue;
    const size_t end = end_of_random_opcodes(section.contents);
    for (size_t at = 0; at < end;) {
      const auto instruction = decode_minimal(section.contents.subspan(at));
      if (instruction && (instruction->mnemonic == ZYDIS_MNEMONIC_RDRAND ||
                          instruction->mnemonic == ZYDIS_MNEMONIC_RDSEED)) {
        uses.push_back({section.address + at, ZydisMnemonicGetString(instruction->mnemonic)});
      }
      at += instruction ? instruction->length : 1;
    }
  }
  return uses;
}

Disassembler::Disassembler() {
  if (const cs_err error = cs_open(CS_ARCH_X86, CS_MODE_64, &handle_); error != CS_ERR_OK) {
    throw HostError(std::string("cannot start Capstone: ") + cs_strerror(error));
  }
}

Disassembler::~Disassembler() { cs_close(&handle_); }

std::string Disassembler::text(ByteView code, uint64_t address) const {
  cs_insn* instruction = nullptr;
  if (cs_disasm(handle_, code.data(), code.size(), address, 1, &instruction) != 1) return "(bad)";
  std::string listing = instruction->mnemonic;
  if (instruction->op_str[0] != '\0') listing.append(" ").append(instruction->op_str);
  cs_free(instruction, 1);
  return listing;
}

}  // namespace reprise
