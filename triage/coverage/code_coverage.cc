#include "triage/coverage/code_coverage.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "triage/coverage/stuck_places.h"
#include "triage/fault_site.h"

namespace reprise {
namespace {

/// A pattern matches the whole path, or its end from any slash.
bool is_excluded(const std::string& path, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), path.c_str(), 0) == 0 ||
           ::fnmatch(("*/" + pattern).c_str(), path.c_str(), 0) == 0;
  });
}

}  // namespace

Covered FileCoverage::branches_on(uint32_t line) const {
  Covered ways;
  if (const auto counts = branch_counts.find(line); counts != branch_counts.end()) {
    for (const uint64_t count : counts->second) ways.count(count != 0);
  }
  return ways;
}

CodeCoverage summarise_coverage(std::vector<FileCoverage> files,
                                std::vector<ProgramCoverage> programs,
                                const std::vector<std::string>& exclude) {
  const auto excluded = [&](const auto& item) { return is_excluded(item.path, exclude); };
  std::erase_if(files, excluded);
  std::erase_if(programs, excluded);
  std::ranges::sort(files, [](const FileCoverage& a, const FileCoverage& b) {
    return std::tie(a.path, b.exact) < std::tie(b.path, a.exact);
  });
  files.erase(std::ranges::unique(files, {}, &FileCoverage::path).begin(), files.end());

  CodeCoverage coverage{.files = std::move(files), .programs = std::move(programs)};
  for (const ProgramCoverage& program : coverage.programs) coverage.blocks += program.blocks;
  for (const FileCoverage& file : coverage.files) {
    coverage.lines += file.lines;
    coverage.branches += file.branches;
    for (const FunctionCoverage& function : file.functions) {
      coverage.functions.count(function.calls != 0);
    }
  }
  if (!coverage.files.empty()) {
    const bool exact = std::ranges::all_of(coverage.files, &FileCoverage::exact);
    coverage.kind = exact ? "source" : "debug-info";
  } else if (!coverage.programs.empty()) {
    coverage.kind = "blocks";
  }
  coverage.stuck = find_stuck_places(coverage.files);
  return coverage;
}

bool is_target_source(std::string_view file) {
  // The C library's headers that define functions in line.
  const bool is_libc_header =
      file.starts_with("/usr/include/") &&
      is_any_of(text_after(file, "/usr/include/"),
                {"argp.h", "argz.h", "ctype.h", "inttypes.h", "math.h", "pthread.h", "stdio.h",
                 "stdlib.h", "string.h", "strings.h", "wchar.h"});
  const bool is_dependency = contains(file, "/registry/src/") ||
                             contains(file, "/git/checkouts/") || contains(file, "/pkg/mod/") ||
                             contains(file, "/go/src/");
  // As Rust's own builds name it, and as Debian's do.
  const bool is_rust_library = starts_with_any(file, {"/rustc/", "/usr/src/rustc-"});
  return !file.empty() && !is_toolchain_file(file) && !is_libc_header && !is_dependency &&
         !is_rust_library &&
         !starts_with_any(file, {"/usr/lib/", "/usr/include/x86_64-linux-gnu/sys/"}) &&
         !file.ends_with("/reprise.h") && !contains(file, "agents/abi/") &&
         !contains(file, "harnesses/kit/") && !contains(file, "agents/sdk/") &&
         !contains(file, "/include/reprise/") && !contains(file, "rust/reprise/src/");
}

}  // namespace reprise
