#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "base/files.h"
#include "binary/elf_file.h"
#include "binary/frame.h"
#include "binary/unwind_rule.h"

namespace reprise {

/// One program or library of a guest, with its symbols and debug information. Answers are cached.
/// Addresses are those of the file, before it is relocated.
///
/// Separate debug information is found by build id under the same root and nowhere else, so a
/// snapshot gives the same stacks on every machine.
class Module {
 public:
  /// `path` is a guest path under `root`. Throws UsageError if it is missing or malformed.
  Module(const fs::path& root, std::string path);
  ~Module();

  const ElfFile& elf() const;

  /// The address that a byte of the file is loaded at.
  std::optional<uint64_t> address_of_offset(uint64_t offset) const;

  /// The inverse, for the bytes of code.
  std::optional<uint64_t> offset_of_code(uint64_t address) const;
  /// From `address` to the end of its segment; empty unless that is code.
  ByteView code_at(uint64_t address) const;

  /// Null if no symbol covers `address`.
  const ElfSymbol* function_at(uint64_t address) const;

  /// The statements in its line tables, by source file.
  std::map<std::string, std::vector<LineStart>> line_starts();

  /// The function at `address` and those that it is inlined into; at least one frame.
  const Stack& frames_at(uint64_t address);

  /// Null if the file has no call frame information for `address`.
  const UnwindRule* rule_at(uint64_t address);

 private:
  class File;

  void index_symbols(const ElfFile& file);
  const ElfSegment* code_segment_at(uint64_t address) const;

  std::string path_;
  std::unique_ptr<File> file_;
  std::unique_ptr<File> debug_file_;
  std::map<uint64_t, ElfSymbol> functions_;
  std::unordered_map<uint64_t, Stack> frames_;
  std::unordered_map<uint64_t, std::optional<UnwindRule>> rules_;
};

}  // namespace reprise
