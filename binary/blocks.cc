#include "binary/blocks.h"

#include <Zydis/Zydis.h>
#include <elf.h>

#include <algorithm>
#include <array>

namespace reprise {
namespace {

struct CodeRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

/// Compilers write each function's start in .eh_frame as a signed 4-byte offset. An entry in
/// another encoding gives a range outside the code, which is dropped later.
std::vector<CodeRange> functions_from_unwind_table(const ElfFile& file) {
  const auto frames = file.section(".eh_frame");
  std::vector<CodeRange> functions;
  for (size_t at = 0; frames && at + 16 <= frames->contents.size();) {
    const auto [size, parent, start, length] = load<std::array<uint32_t, 4>>(&frames->contents[at]);
    const uint64_t address = frames->address + at + 8 + static_cast<int32_t>(start);
    if (size != 0 && parent != 0) functions.push_back({address, address + length});
    at += size_t{4} + size;
  }
  return functions;
}

/// Go's linker writes no unwind table, but keeps a list of functions that cannot be stripped. Its
/// header is a number that names the layout, and from the ninth byte on a series of words.
std::vector<CodeRange> functions_from_go_table(const ElfFile& file, const ElfSection& text) {
  constexpr uint32_t kSinceGo12 = 0xfffffffb;
  constexpr uint32_t kSinceGo116 = 0xfffffffa;
  constexpr uint32_t kSinceGo118 = 0xfffffff0;
  constexpr size_t kHeaderBytes = 72;
  auto section = file.section(".gopclntab");
  if (!section) section = file.section(".data.rel.ro.gopclntab");
  if (!section || section->contents.size() < kHeaderBytes) return {};
  const ByteView table = section->contents;
  const auto number_at = [&](uint64_t at, size_t bytes) -> uint64_t {
    return bytes == 8 ? load<uint64_t>(&table[at]) : load<uint32_t>(&table[at]);
  };
  const size_t word = file.word_bytes();
  const auto header_word = [&](size_t index) { return number_at(8 + index * word, word); };
  const auto layout = load<uint32_t>(table.data());
  const bool has_offsets = (layout & ~1U) == kSinceGo118;
  if (!has_offsets && layout != kSinceGo12 && layout != kSinceGo116) return {};

  const uint64_t list = layout == kSinceGo12 ? 8 + word : header_word(has_offsets ? 7 : 6);
  const size_t field = has_offsets ? 4 : word;
  const uint64_t count = header_word(0);
  if (list > table.size() || count >= (table.size() - list) / (2 * field)) return {};
  uint64_t base = !has_offsets ? 0 : header_word(2) != 0 ? header_word(2) : text.address;
  // Since Go 1.26 only the module's record says where Go's code starts. With cgo, C comes first.
  constexpr size_t kTextWord = 22;
  if (const auto module = file.section(".go.module");
      module && module->contents.size() > (kTextWord + 1) * word) {
    base = 0;
    std::memcpy(&base, &module->contents[kTextWord * word], word);
    if (base < text.address) return {};
  }
  std::vector<CodeRange> functions;
  functions.reserve(count);
  for (uint64_t at = list; functions.size() < count; at += 2 * field) {
    functions.push_back({base + number_at(at, field), base + number_at(at + 2 * field, field)});
  }
  return functions;
}

std::vector<CodeRange> functions_from_symbols(const ElfFile& file) {
  std::vector<CodeRange> functions;
  for (const ElfSymbol& symbol : file.symbols()) {
    if (symbol.type == STT_FUNC)
      functions.push_back({symbol.address, symbol.address + symbol.size});
  }
  return functions;
}

uint64_t count_bytes(const std::vector<CodeRange>& functions) {
  uint64_t bytes = 0;
  for (const auto [start, end] : functions) bytes += end - start;
  return bytes;
}

/// Appends the offsets within `code`, plus `base`, at which blocks start. With `settled_only`, a
/// block is marked at its first instruction that is no call or jump, or not at all.
void add_block_starts(const ZydisDecoder& decoder, ByteView code, uint64_t base, bool settled_only,
                      std::vector<uint32_t>& starts) {
  enum Mark : uint8_t { kInstruction = 1, kLeader = 2, kSkipped = 4, kEndsBlock = 8 };
  std::vector<uint8_t> marks(code.size() + 1);
  marks[0] = kLeader;
  ZydisDecodedInstruction instruction;
  for (size_t at = 0; at < code.size(); at += instruction.length) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, &code[at], code.size() - at,
                                                    &instruction))) {
      return;
    }
    const ZydisInstructionCategory category = instruction.meta.category;
    const bool jump = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
    const bool leaves = jump || category == ZYDIS_CATEGORY_RET;
    const bool filler =
        instruction.mnemonic == ZYDIS_MNEMONIC_NOP || instruction.mnemonic == ZYDIS_MNEMONIC_INT3 ||
        instruction.mnemonic == ZYDIS_MNEMONIC_HLT || instruction.mnemonic == ZYDIS_MNEMONIC_UD2;
    const bool unsettled = settled_only && (leaves || category == ZYDIS_CATEGORY_CALL);
    marks[at] |= kInstruction | (filler || unsettled ? kSkipped : 0) | (leaves ? kEndsBlock : 0);
    const size_t next = at + instruction.length;
    if (leaves) marks[next] |= kLeader;
    if (!jump || !instruction.raw.imm[0].is_relative) continue;
    const uint64_t target = next + instruction.raw.imm[0].value.s;
    if (target < code.size()) marks[target] |= kLeader;
  }
  bool wanted = false;
  for (size_t at = 0; at < code.size(); ++at) {
    if (!(marks[at] & kInstruction)) continue;
    wanted |= (marks[at] & kLeader) != 0;
    if (wanted && !(marks[at] & kSkipped)) starts.push_back(base + at);
    wanted &= (marks[at] & (kSkipped | kEndsBlock)) == kSkipped;
  }
}

std::vector<uint32_t> blocks_in(const ElfFile& file, const std::vector<CodeRange>& functions,
                                const ElfSection& text, uint64_t base, bool settled_only) {
  ZydisDecoder decoder;
  if (file.word_bytes() == 8) {
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  } else {
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
  }
  std::vector<uint32_t> starts;
  for (const auto [start, end] : functions) {
    if (start < text.address || end <= start || end - text.address > text.contents.size()) continue;
    add_block_starts(decoder, text.contents.subspan(start - text.address, end - start),
                     base + start - text.address, settled_only, starts);
  }
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return starts;
}

}  // namespace

std::vector<uint32_t> find_blocks(const ElfFile& file) {
  const std::optional<ElfSection> text = file.section(".text");
  if (!text) return {};
  std::vector<CodeRange> functions = functions_from_unwind_table(file);
  std::ranges::copy(functions_from_go_table(file, *text), std::back_inserter(functions));
  // Small C libraries, and programs for them, are often built without unwind tables.
  if (count_bytes(functions) < text->size / 4) {
    std::ranges::copy(functions_from_symbols(file), std::back_inserter(functions));
  }
  if (count_bytes(functions) < text->size / 64)
    functions = {{text->address, text->address + text->size}};
  return blocks_in(file, functions, *text, text->offset, false);
}

std::vector<uint32_t> find_module_blocks(const ElfFile& module) {
  // A module's symbols count from the start of their own sections, so the .text is decoded whole.
  // The kernel's build has checked that it holds nothing but instructions.
  const std::optional<ElfSection> text = module.section(".text");
  if (!text) return {};
  return blocks_in(module, {{text->address, text->address + text->size}}, *text, 0, true);
}

}  // namespace reprise
