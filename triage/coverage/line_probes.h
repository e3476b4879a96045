#pragma once

#include "binary/branches.h"
#include "binary/symbolizer.h"
#include "model/code_blocks.h"
#include "triage/coverage/code_coverage.h"

namespace reprise {

/// Coverage of programs just as they were fuzzed: a breakpoint at each statement that their debug
/// information lists and on each side of each branch or, without that, on each basic block.
class LineProbes {
 public:
  /// Borrows `symbolizer`.
  explicit LineProbes(Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  /// Adds a program by its guest path. False, adding nothing, if it has no lines of its own.
  bool add_lines(const std::string& path);
  void add_blocks(CodeBlocks blocks);

  /// For Engine::watch_blocks.
  const std::vector<CodeBlocks>& breakpoints() const { return breakpoints_; }

  /// Takes an Outcome::new_blocks.
  void note_hits(const std::vector<uint32_t>& numbers);

  /// Of the programs with lines, but for those in `left_out`.
  std::vector<FileCoverage> files(const std::vector<std::string>& left_out = {}) const;
  /// Of the others.
  std::vector<ProgramCoverage> programs() const;

 private:
  struct Program {
    size_t first_number = 0;
    Module* module = nullptr;  ///< Null if it has only blocks.
    std::vector<uint64_t> statements;
    std::vector<Branch> branches;
  };

  bool was_hit(size_t program, uint64_t address) const;

  Symbolizer& symbolizer_;
  std::vector<Program> programs_;
  std::vector<CodeBlocks> breakpoints_;  ///< For each program.
  std::vector<bool> hits_;
};

}  // namespace reprise
