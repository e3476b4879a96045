#include "binary/foreign_hooks.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <memory>
#include <set>

#include "binary/instructions.h"

namespace reprise {
namespace {

constexpr uint8_t kCallOpcode = 0xe8;
constexpr int kMaxScopeDepth = 256;

struct HookRange {
  uint64_t start;
  uint64_t end;
};

void add_code_ranges(Dwarf_Die& die, std::vector<HookRange>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    ranges.push_back({start, end});
  }
}

template <typename Visit>
void for_each_child(Dwarf_Die& parent, int depth, const Visit& visit) {
  Dwarf_Die die;
  if (depth > kMaxScopeDepth || dwarf_child(&parent, &die) != 0) return;
  do {
    visit(die);
  } while (dwarf_siblingof(&die, &die) == 0);
}

class ForeignHookFinder {
 public:
  ForeignHookFinder(const ElfFile& file, const std::function<bool(std::string_view)>& is_foreign)
      : text_(file.section(".text").value_or(ElfSection())), is_foreign_(is_foreign) {
    for (const ElfSymbol& symbol : file.symbols()) {
      if (symbol.name.starts_with("__sanitizer_cov_") && !symbol.name.ends_with("_init")) {
        hooks_.insert(symbol.address);
      }
    }
  }

  void search_scope(Dwarf_Die& scope, int depth) {
    for_each_child(scope, depth, [&](Dwarf_Die& die) {
      if (dwarf_tag(&die) != DW_TAG_subprogram) return search_scope(die, depth + 1);
      std::vector<HookRange> code;
      add_code_ranges(die, code);
      // The linker leaves the functions that it discards outside the text.
      std::erase_if(code, [&](HookRange range) { return !is_in_text(range); });
      if (code.empty() || !is_declared_in_foreign_file(die)) return;
      std::vector<HookRange> own;
      add_own_inlined_code(die, 0, own);
      for (const HookRange range : code) search_code(range, own);
    });
  }

  std::vector<uint64_t> found() && { return std::move(found_); }

 private:
  bool is_in_text(HookRange range) const {
    return text_.address <= range.start && range.start < range.end &&
           range.end - text_.address <= text_.contents.size();
  }

  bool is_declared_in_foreign_file(Dwarf_Die& function) const {
    const char* file = dwarf_decl_file(&function);
    return file != nullptr && is_foreign_(file);
  }

  void add_own_inlined_code(Dwarf_Die& scope, int depth, std::vector<HookRange>& own) const {
    for_each_child(scope, depth, [&](Dwarf_Die& die) {
      if (dwarf_tag(&die) == DW_TAG_inlined_subroutine && !is_declared_in_foreign_file(die)) {
        add_code_ranges(die, own);
      } else {
        add_own_inlined_code(die, depth + 1, own);
      }
    });
  }

  void search_code(HookRange range, const std::vector<HookRange>& own) {
    for (uint64_t address = range.start; address < range.end;) {
      const ByteView code = text_.contents.subspan(address - text_.address);
      const size_t length = instruction_length(code);
      if (length == 0) return;
      const auto holds_it = [&](HookRange part) {
        return part.start <= address && address < part.end;
      };
      if (code[0] == kCallOpcode && hooks_.contains(address + length + load<int32_t>(&code[1])) &&
          std::ranges::none_of(own, holds_it)) {
        found_.push_back(text_.offset + address - text_.address);
      }
      address += length;
    }
  }

  ElfSection text_;
  const std::function<bool(std::string_view)>& is_foreign_;
  std::set<uint64_t> hooks_;
  std::vector<uint64_t> found_;
};

}  // namespace

std::vector<uint64_t> find_foreign_hooks(Bytes& program, const std::string& name,
                                         const std::function<bool(std::string_view)>& is_foreign) {
  ForeignHookFinder finder(ElfFile(program, name), is_foreign);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(
      elf_memory(reinterpret_cast<char*>(program.data()), program.size()), elf_end);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);
  if (!dwarf) return {};
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    // In C, the common case of each hook is in line, and cannot do without the call.
    if (die.addr != nullptr && dwarf_srclang(&die) == DW_LANG_Rust) finder.search_scope(die, 0);
  }
  return std::move(finder).found();
}

}  // namespace reprise
