#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <set>

#include "binary/frame.h"

namespace reprise {

/// Finds functions and source lines in one file's DWARF.
///
/// libdw's own look-up needs .debug_aranges, which clang does not write, so this keeps its own
/// index. The functions of a compilation unit are read when an address first falls in it.
class SourceIndex {
 public:
  /// Borrows `dwarf`.
  explicit SourceIndex(Dwarf* dwarf);

  /// The function at `address` and those that it is inlined into. Empty if DWARF does not cover it.
  Stack frames_at(uint64_t address);

  /// The statements in the line tables, by source file.
  std::map<std::string, std::vector<LineStart>> line_starts();

 private:
  struct Range {
    uint64_t end;
    Dwarf_Die die;
  };
  using Ranges = std::map<uint64_t, Range>;

  static void add_ranges(Dwarf_Die die, Ranges& ranges);
  static Range* find(Ranges& ranges, uint64_t address);
  void index_functions(Dwarf_Die parent, int depth);

  Ranges units_;
  Ranges functions_;
  std::set<Dwarf_Off> indexed_units_;
};

}  // namespace reprise
