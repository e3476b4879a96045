#include "triage/coverage/llvm_cov.h"

#include "base/error.h"
#include "base/log.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "binary/demangle.h"

namespace reprise {
namespace {

using ToolCommand = std::vector<std::string>;

std::string llvm_tool_output(ToolCommand command, const ToolCommand& more) {
  command.insert(command.end(), more.begin(), more.end());
  if (!find_on_path(command[0])) {
    throw HostError(fmt::format("cannot find {}; install the package llvm-19", command[0]));
  }
  CommandResult result = run_command({.command = command});
  if (result.exit_code != 0) {
    throw HostError(fmt::format("{} failed: {}", command[0], last_lines(result.errors, 3)));
  }
  return std::move(result.output);
}

/// By symbol.
using ProfiledFunctions = std::map<std::string, FunctionCoverage, std::less<>>;

struct ProfiledFile {
  FileCoverage coverage;
  ProfiledFunctions functions;
};

void read_lcov_record(std::string_view key, std::string_view value, ProfiledFile& file) {
  FileCoverage& coverage = file.coverage;
  const uint64_t number = leading_number(value);
  const std::string_view rest = text_after(value, ",");
  if (key == "FN") file.functions[std::string(rest)].line = number;
  if (key == "FNDA") file.functions[std::string(rest)].calls = number;
  if (key == "DA") coverage.line_counts[number] = leading_number(rest);
  if (key == "BRDA") {
    coverage.branch_counts[number].push_back(leading_number(rest.substr(rest.rfind(',') + 1)));
  }
  if (key == "LF") coverage.lines.total = number;
  if (key == "LH") coverage.lines.covered = number;
  if (key == "BRF") coverage.branches.total = number;
  if (key == "BRH") coverage.branches.covered = number;
}

std::map<std::string, ProfiledFile> read_lcov(std::string_view text) {
  std::map<std::string, ProfiledFile> files;
  ProfiledFile* file = nullptr;
  for (const std::string_view line : split_lines(text)) {
    const std::string_view key = text_before(line, ":");
    const std::string_view value = text_after(line, ":");
    if (key == "SF") {
      const bool is_own = is_target_source(fs::path(value).lexically_normal().native());
      file = is_own ? &files[std::string(value)] : nullptr;
    }
    if (file != nullptr) read_lcov_record(key, value, *file);
  }
  return files;
}

/// A row is a symbol, then a total, the number missed and a percentage for each of regions, lines
/// and branches.
void read_function_row(std::string_view row, ProfiledFunctions& functions) {
  std::array<uint64_t, 9> numbers{};
  for (size_t i = numbers.size(); i-- > 0;) {
    const size_t space = row.rfind(' ');
    if (space == std::string_view::npos) return;
    numbers[i] = leading_number(row.substr(space + 1));
    row = trimmed(row.substr(0, space));
  }
  if (const auto function = functions.find(row); function != functions.end()) {
    function->second.lines = {numbers[3] - numbers[4], numbers[3]};
    function->second.branches = {numbers[6] - numbers[7], numbers[6]};
  }
}

/// `prefix` is what the table has before each file's name.
void read_function_table(std::string_view text, const std::string& prefix,
                         std::map<std::string, ProfiledFile>& files) {
  const std::string heading = "File '" + prefix;
  auto file = files.end();
  for (const std::string_view line : split_lines(text)) {
    if (line.starts_with(heading) && line.ends_with("':")) {
      file = files.find(std::string(line.substr(heading.size(), line.size() - heading.size() - 2)));
    } else if (file != files.end()) {
      read_function_row(line, file->second.functions);
    }
  }
}

/// As llvm-cov does, it counts a template once, by its best covered instance.
std::vector<FunctionCoverage> distinct_functions(const ProfiledFunctions& functions) {
  std::map<std::pair<uint32_t, std::string>, FunctionCoverage> distinct;
  for (const auto& [symbol, instance] : functions) {
    // The symbol of a static function starts with its file's name.
    const std::string name = printable(function_name(symbol.substr(symbol.rfind(':') + 1)));
    FunctionCoverage& function = distinct[{instance.line, name}];
    const uint64_t calls = function.calls + instance.calls;
    if (instance.lines.covered >= function.lines.covered) function = instance;
    function.name = name;
    function.calls = calls;
  }
  std::vector<FunctionCoverage> list;
  list.reserve(distinct.size());
  for (auto& [key, function] : distinct) list.push_back(std::move(function));
  return list;
}

}  // namespace

std::vector<FileCoverage> map_with_llvm_cov(const std::vector<ProfiledProgram>& programs) {
  const TemporaryFolder scratch;
  const std::string merged = scratch.path() / "merged";
  ToolCommand profiles;
  ToolCommand inputs = {"-instr-profile=" + merged};
  for (const ProfiledProgram& program : programs) {
    profiles.push_back(scratch.path() / std::to_string(profiles.size()));
    write_file(profiles.back(), program.raw_profile);
    inputs.push_back("-object=" + program.file.string());
  }
  llvm_tool_output({"llvm-profdata-19", "merge", "-o", merged}, profiles);
  std::map<std::string, ProfiledFile> files =
      read_lcov(llvm_tool_output({"llvm-cov-19", "export", "-format=lcov"}, inputs));

  // Only the table of functions needs the source files.
  for (const bool relative : {false, true}) {
    const std::string prefix = relative ? (fs::current_path() / "").string() : "";
    ToolCommand sources = {"-sources"};
    for (const auto& [path, file] : files) {
      std::error_code unreadable;
      if (path.starts_with('/') != relative && fs::is_regular_file(path, unreadable)) {
        sources.push_back(prefix + path);
      }
    }
    if (sources.size() == 1) continue;
    ToolCommand command = {"llvm-cov-19", "report", "-show-functions", "-show-branch-summary"};
    if (relative) command.push_back("-compilation-dir=" + prefix);
    command.insert(command.end(), inputs.begin(), inputs.end());
    read_function_table(llvm_tool_output(command, sources), prefix, files);
  }

  std::vector<FileCoverage> list;
  for (auto& [path, file] : files) {
    if (file.coverage.lines.total == 0) continue;
    file.coverage.path = printable(fs::path(path).lexically_normal().native());
    file.coverage.exact = true;
    file.coverage.functions = distinct_functions(file.functions);
    list.push_back(std::move(file.coverage));
  }
  return list;
}

}  // namespace reprise
