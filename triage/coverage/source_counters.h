#pragma once

#include "binary/elf_file.h"
#include "model/debuggee.h"

namespace reprise {

/// Whether a program was built with clang's source-based coverage.
bool has_source_coverage(const ElfFile& program);

/// Adds up one such program's counters over runs. agents/runtime/profile.c is the other end.
class SourceCounters {
 public:
  /// Borrows `program`, which has source-based coverage.
  explicit SourceCounters(const ElfFile& program);

  /// `guest` is at the start of a run. What ran before the snapshot counts once, not in each run.
  void read_start(Debuggee& guest);
  /// `guest` is at the end of a run.
  void add_run(Debuggee& guest);

  /// What the program would have written, had one process made all the runs: a .profraw file.
  Bytes raw_profile() const;

 private:
  std::vector<uint64_t> read(Debuggee& guest) const;

  const ElfFile& program_;
  std::string guest_path_;
  std::vector<uint64_t> at_start_;
  std::vector<uint64_t> totals_;
};

}  // namespace reprise
