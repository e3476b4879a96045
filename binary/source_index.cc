#include "binary/source_index.h"

#include <dwarf.h>

#include <filesystem>
#include <optional>

#include "binary/demangle.h"

namespace reprise {
namespace {

constexpr int kMaxDieDepth = 256;

const char* string_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

uint64_t number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

std::string name_of_die(Dwarf_Die& die) {
  const char* name = string_attribute(die, DW_AT_linkage_name);
  if (name == nullptr) name = string_attribute(die, DW_AT_name);
  return name != nullptr ? function_name(name) : "";
}

std::string source_path(Dwarf_Die& unit, const char* name) {
  if (name == nullptr) return "";
  const char* folder = string_attribute(unit, DW_AT_comp_dir);
  const bool absolute_folder = folder != nullptr && folder[0] == '/';
  return (std::filesystem::path(absolute_folder ? folder : "") / name).lexically_normal();
}

std::string call_file(Dwarf_Die& unit, Dwarf_Die& call) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return "";
  return source_path(
      unit, dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), nullptr, nullptr));
}

/// `function`, then each call inlined at `address`, outermost first.
std::vector<Dwarf_Die> inline_chain(Dwarf_Die function, uint64_t address) {
  std::vector<Dwarf_Die> chain{function};
  Dwarf_Die die;
  for (int status = dwarf_child(&function, &die); status == 0;) {
    if (dwarf_haspc(&die, address) != 1) {
      status = dwarf_siblingof(&die, &die);
      continue;
    }
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) chain.push_back(die);
    status = dwarf_child(&die, &die);
  }
  return chain;
}

std::optional<LineStart> statement_at(Dwarf_Line* row) {
  bool is_statement = false;
  bool is_end = false;
  int line = 0;
  Dwarf_Addr address = 0;
  dwarf_linebeginstatement(row, &is_statement);
  dwarf_lineendsequence(row, &is_end);
  dwarf_lineno(row, &line);
  dwarf_lineaddr(row, &address);
  if (!is_statement || is_end || line <= 0) return std::nullopt;
  return LineStart{address, static_cast<uint32_t>(line)};
}

}  // namespace

SourceIndex::SourceIndex(Dwarf* dwarf) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
    if (die.addr != nullptr) add_ranges(die, units_);
  }
}

void SourceIndex::add_ranges(Dwarf_Die die, Ranges& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // The linker leaves the functions that it discards at address 0.
    if (start != 0 && start < end) ranges.try_emplace(start, Range{end, die});
  }
}

SourceIndex::Range* SourceIndex::find(Ranges& ranges, uint64_t address) {
  auto next = ranges.upper_bound(address);
  if (next == ranges.begin()) return nullptr;
  Range& range = (--next)->second;
  return address < range.end ? &range : nullptr;
}

void SourceIndex::index_functions(Dwarf_Die parent, int depth) {
  Dwarf_Die die;
  if (depth > kMaxDieDepth || dwarf_child(&parent, &die) != 0) return;
  do {
    if (dwarf_tag(&die) == DW_TAG_subprogram) add_ranges(die, functions_);
    index_functions(die, depth + 1);
  } while (dwarf_siblingof(&die, &die) == 0);
}

Stack SourceIndex::frames_at(uint64_t address) {
  Range* unit = find(units_, address);
  if (unit == nullptr) return {};
  if (indexed_units_.insert(dwarf_dieoffset(&unit->die)).second) index_functions(unit->die, 0);

  Frame frame;
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit->die, address)) {
    int number = 0;
    dwarf_lineno(line, &number);
    frame.file = source_path(unit->die, dwarf_linesrc(line, nullptr, nullptr));
    frame.line = number;
    dwarf_linecol(line, &number);
    frame.column = number;
  }
  const Range* function = find(functions_, address);
  if (function == nullptr) return {frame};

  Stack frames;
  for (auto chain = inline_chain(function->die, address); !chain.empty(); chain.pop_back()) {
    Dwarf_Die& die = chain.back();
    frame.function = name_of_die(die);
    frame.inlined = chain.size() > 1;
    frame.never_returns = dwarf_hasattr_integrate(&die, DW_AT_noreturn) != 0;
    int declared = 0;
    dwarf_decl_line(&die, &declared);
    frame.function_line = declared;
    frames.push_back(frame);
    frame.file = call_file(unit->die, die);
    frame.line = number_attribute(die, DW_AT_call_line);
    frame.column = number_attribute(die, DW_AT_call_column);
  }
  return frames;
}

std::map<std::string, std::vector<LineStart>> SourceIndex::line_starts() {
  std::map<std::string, std::vector<LineStart>> starts;
  std::set<Dwarf_Off> seen;
  for (auto& [unused, unit] : units_) {
    Dwarf_Lines* rows = nullptr;
    size_t count = 0;
    if (!seen.insert(dwarf_dieoffset(&unit.die)).second) continue;
    if (dwarf_getsrclines(&unit.die, &rows, &count) != 0) continue;
    std::map<const char*, std::vector<LineStart>*> lists;
    for (size_t i = 0; i < count; ++i) {
      Dwarf_Line* row = dwarf_onesrcline(rows, i);
      const std::optional<LineStart> start = statement_at(row);
      if (!start || find(units_, start->address) == nullptr) continue;
      const char* name = dwarf_linesrc(row, nullptr, nullptr);
      std::vector<LineStart>*& list = lists[name];
      if (list == nullptr) list = &starts[source_path(unit.die, name)];
      list->push_back(*start);
    }
  }
  return starts;
}

}  // namespace reprise
