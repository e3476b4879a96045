#include "binary/block_words.h"

#include <Zydis/Zydis.h>
#include <elf.h>

#include <algorithm>
#include <cctype>

namespace reprise {
namespace {

constexpr size_t kLongestWord = 32;

/// Leaves out messages, formats and the names of source files.
bool is_keyword(std::string_view text, size_t shortest) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~' && c != '%'; };
  const auto is_letter = [](char c) { return std::isalpha(static_cast<uint8_t>(c)) != 0; };
  return text.size() >= shortest && text.size() <= kLongestWord &&
         std::ranges::all_of(text, is_plain) &&
         2 * static_cast<size_t>(std::ranges::count_if(text, is_letter)) > text.size() &&
         !text.ends_with(".c") && !text.ends_with(".h");
}

/// What follows `address`, if that is in constant data, up to a little more than the longest word.
std::string_view constant_at(const ElfFile& file, uint64_t address) {
  for (const ElfSection& section : file.sections()) {
    if (section.name == ".rodata" && address - section.address < section.contents.size())
      return text_of(section.contents).substr(address - section.address, kLongestWord + 1);
  }
  return {};
}

/// The pointer at `address` in initialised data, once relocated. 0 if there is none.
uint64_t pointer_at(const ElfFile& file, uint64_t address) {
  uint64_t stored = 0;
  ByteView relocations;
  for (const ElfSection& section : file.sections()) {
    if (section.name == ".rela.dyn") relocations = section.contents;
    const bool is_data = section.name.starts_with(".data") || section.name == ".rodata";
    if (is_data && section.contents.size() >= 8 &&
        address - section.address <= section.contents.size() - 8) {
      stored = load<uint64_t>(&section.contents[address - section.address]);
    }
  }
  // Some linkers leave a zero in place. All put the relative relocations first, in order.
  size_t low = 0;
  for (size_t high = relocations.size() / sizeof(Elf64_Rela); stored == 0 && low < high;) {
    const size_t middle = (low + high) / 2;
    const auto relocation = load<Elf64_Rela>(&relocations[middle * sizeof(Elf64_Rela)]);
    const bool is_relative = relocation.r_info == R_X86_64_RELATIVE;
    if (is_relative && relocation.r_offset == address) return relocation.r_addend;
    if (is_relative && relocation.r_offset < address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return stored;
}

/// Appends the names in a table of commands or of an enumeration's values, if one is at `address`.
void add_table_words(const ElfFile& file, uint64_t address, std::vector<std::string>& words) {
  constexpr size_t kLargestRowBytes = 48;
  constexpr size_t kLargestTableBytes = 1024;
  if (address % 8 != 0) return;
  for (size_t at = 0, row = 0; at < kLargestTableBytes && at - row <= kLargestRowBytes; at += 8) {
    const std::string_view constant = constant_at(file, pointer_at(file, address + at));
    const std::string_view word = constant.substr(0, constant.find('\0'));
    if (!is_keyword(word, 2)) continue;
    words.emplace_back(word);
    row = at;
  }
}

}  // namespace

std::vector<std::string> words_of_block(const ElfFile& file, uint32_t offset, bool with_numbers) {
  const std::optional<ElfSection> text = file.section(".text");
  if (!text) return {};
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<std::string> words;
  const auto offer = [&](std::string_view word, size_t shortest) {
    if (is_keyword(word, shortest)) words.emplace_back(word);
  };
  // Go and Rust end no string with a zero. They load its length right after its address.
  std::string_view unended;
  ZydisDecodedInstruction instruction;
  for (size_t at = offset - text->offset; at < text->contents.size(); at += instruction.length) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, &text->contents[at],
                                                    text->contents.size() - at, &instruction))) {
      break;
    }
    const ZydisInstructionCategory category = instruction.meta.category;
    if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
        category == ZYDIS_CATEGORY_RET) {
      break;
    }
    const auto& raw = instruction.raw;
    const uint64_t immediate = raw.imm[0].value.u;
    const bool moves = instruction.mnemonic == ZYDIS_MNEMONIC_MOV && raw.imm[0].size != 0;
    if (moves && immediate < unended.size()) offer(unended.substr(0, immediate), 2);
    if (instruction.mnemonic == ZYDIS_MNEMONIC_CMP || (moves && raw.imm[0].size == 64)) {
      const std::string_view bytes =
          text_of(object_bytes(immediate)).substr(0, raw.imm[0].size / 8);
      if (!with_numbers) {
        offer(bytes.substr(0, bytes.find('\0')), 3);
      } else if (immediate != 0) {
        // A byte or a short is often widened before it is compared.
        words.emplace_back(bytes.substr(0, bytes.find_last_not_of('\0') + 1));
      }
    }

    uint64_t address = moves && file.type() == ET_EXEC ? immediate : 0;
    if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA && raw.modrm.mod == 0 && raw.modrm.rm == 5)
      address = text->address + at + instruction.length + raw.disp.value;
    unended = {};
    if (address == 0) continue;
    add_table_words(file, address, words);
    const std::string_view constant = constant_at(file, address);
    const size_t end = constant.find('\0');
    unended = end == std::string_view::npos ? constant : std::string_view();
    if (unended.empty()) offer(constant.substr(0, end), 2);
  }
  return words;
}

}  // namespace reprise
