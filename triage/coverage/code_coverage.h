#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace reprise {

struct Covered {
  uint64_t covered = 0;
  uint64_t total = 0;

  double percent() const {
    return total == 0 ? 0 : 100 * static_cast<double>(covered) / static_cast<double>(total);
  }
  void count(bool is_covered) { *this += {is_covered, 1}; }
  Covered& operator+=(const Covered& more) {
    covered += more.covered;
    total += more.total;
    return *this;
  }
};

struct FunctionCoverage {
  std::string name;
  uint32_t line = 0;
  uint64_t calls = 0;
  Covered lines;
  Covered branches;
};

struct FileCoverage {
  std::string path;
  /// From clang's source-based counters. Else from debug information, and each count is 0 or 1.
  bool exact = false;
  Covered lines;
  Covered branches;
  std::vector<FunctionCoverage> functions;  ///< By line.
  /// For each line that has code, how often it ran.
  std::map<uint32_t, uint64_t> line_counts;
  /// For each line that has branches, how often each way was taken.
  std::map<uint32_t, std::vector<uint64_t>> branch_counts;

  Covered branches_on(uint32_t line) const;
};

/// A program, library or kernel module without line information.
struct ProgramCoverage {
  std::string path;
  Covered blocks;
};

/// A line that the corpus reaches, and never leaves toward the code behind it.
struct StuckPlace {
  std::string file;
  uint32_t line = 0;
  std::string function;
  std::string source_line;
  uint64_t lines_behind = 0;
};

/// What a corpus covers. docs/coverage.md explains the kinds.
struct CodeCoverage {
  std::string kind = "none";  ///< Or "source", "debug-info" or "blocks".
  uint64_t testcases = 0;
  Covered lines;
  Covered branches;
  Covered functions;
  Covered blocks;
  std::vector<FileCoverage> files;
  std::vector<ProgramCoverage> programs;
  std::vector<StuckPlace> stuck;  ///< The most lines first.
};

/// Adds up the files and programs that match none of the shell patterns in `exclude`, and finds the
/// stuck places. Of two files with one path, an exact one counts.
CodeCoverage summarise_coverage(std::vector<FileCoverage> files,
                                std::vector<ProgramCoverage> programs,
                                const std::vector<std::string>& exclude);

/// Whether a source file is the target's own, and not the toolchain's, the C library's or that of
/// a package which a language's own registry supplied.
bool is_target_source(std::string_view file);

}  // namespace reprise
