#include "binary/blocks.h"

#include <Zydis/Zydis.h>
#include <elf.h>

#include <algorithm>

namespace reprise {
namespace {

struct CodeRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

/// The index in .eh_frame_hdr lists each function's start and its FDE. Linkers write it, and
/// compilers the FDEs, with signed 4-byte offsets; any other encoding counts as no table.
std::vector<CodeRange> functions_from_unwind_table(const ElfFile& file) {
  constexpr uint32_t kUsualEncodings = 0x3b031b01;
  const auto header = file.section(".eh_frame_hdr");
  const auto frames = file.section(".eh_frame");
  if (!header || !frames || header->contents.size() < 12 || frames->contents.size() < 16 ||
      load<uint32_t>(header->contents.data()) != kUsualEncodings) {
    return {};
  }
  std::vector<CodeRange> functions;
  for (size_t at = 12; at + 8 <= header->contents.size(); at += 8) {
    const uint64_t start = header->address + load<int32_t>(&header->contents[at]);
    const uint64_t fde =
        header->address + load<int32_t>(&header->contents[at + 4]) - frames->address;
    if (fde > frames->contents.size() - 16) continue;
    if (frames->address + fde + 8 + load<int32_t>(&frames->contents[fde + 8]) != start) continue;
    functions.push_back({start, start + load<uint32_t>(&frames->contents[fde + 12])});
  }
  return functions;
}

/// Go's linker writes no unwind table, but keeps a list of functions that cannot be stripped.
std::vector<CodeRange> functions_from_go_table(const ElfFile& file, const ElfSection& text) {
  constexpr uint32_t kSinceGo118 = 0xfffffff0;
  constexpr size_t kHeaderBytes = 72;
  auto section = file.section(".gopclntab");
  if (!section) section = file.section(".data.rel.ro.gopclntab");
  if (!section || section->contents.size() < kHeaderBytes) return {};
  const ByteView table = section->contents;
  const auto count = load<uint64_t>(&table[8]);
  const auto recorded_base = load<uint64_t>(&table[24]);
  const auto list = load<uint64_t>(&table[64]);
  if ((load<uint32_t>(table.data()) & ~1U) != kSinceGo118 || list > table.size() ||
      count >= (table.size() - list) / 8) {
    return {};
  }
  const uint64_t base = recorded_base != 0 ? recorded_base : text.address;
  std::vector<CodeRange> functions;
  functions.reserve(count);
  for (uint64_t i = 0; i < count; ++i) {
    functions.push_back({base + load<uint32_t>(&table[list + i * 8]),
                         base + load<uint32_t>(&table[list + i * 8 + 8])});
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

/// Appends the offsets within `code`, plus `base`, at which blocks start. With `settled_only`, a
/// block is marked at its first instruction that is no call or jump, or not at all.
void add_block_starts(ByteView code, uint64_t base, bool settled_only,
                      std::vector<uint32_t>& starts) {
  enum Mark : uint8_t { kInstruction = 1, kLeader = 2, kSkipped = 4, kEndsBlock = 8 };
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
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

std::vector<uint32_t> blocks_in(const std::vector<CodeRange>& functions, const ElfSection& text,
                                uint64_t base, bool settled_only) {
  std::vector<uint32_t> starts;
  for (const auto [start, end] : functions) {
    if (start < text.address || end <= start || end - text.address > text.contents.size()) continue;
    add_block_starts(text.contents.subspan(start - text.address, end - start),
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
  if (functions.empty()) functions = functions_from_symbols(file);
  return blocks_in(functions, *text, text->offset, false);
}

std::vector<uint32_t> find_module_blocks(const ElfFile& module) {
  // A module's symbols count from the start of their own sections, so the .text is decoded whole.
  // The kernel's build has checked that it holds nothing but instructions.
  const std::optional<ElfSection> text = module.section(".text");
  if (!text) return {};
  return blocks_in({{text->address, text->address + text->size}}, *text, 0, true);
}

}  // namespace reprise
