#include "triage/coverage/line_probes.h"

#include <algorithm>
#include <set>

#include "base/log.h"

namespace reprise {
namespace {

/// What the probes say of one function, over all the places where it was inlined.
struct ProbedFunction {
  std::map<uint32_t, bool> lines;
  /// By line and column. Of several copies of a branch, the best covered one counts.
  std::map<std::pair<uint32_t, uint32_t>, std::array<bool, 2>> branches;
};

/// By the line of its declaration and its name.
using ProbedFile = std::map<std::pair<uint32_t, std::string>, ProbedFunction>;

FileCoverage coverage_of_file(const std::string& path, const ProbedFile& functions) {
  FileCoverage file{printable(path)};
  for (const auto& [key, probed] : functions) {
    if (probed.lines.empty()) continue;
    FunctionCoverage function{printable(key.second),
                              key.first != 0 ? key.first : probed.lines.begin()->first};
    for (const auto& [line, hit] : probed.lines) {
      function.lines.count(hit);
      file.line_counts[line] |= hit;
    }
    for (const auto& [place, ways] : probed.branches) {
      for (const bool taken : ways) {
        function.branches.count(taken);
        file.branch_counts[place.first].push_back(taken);
      }
    }
    function.calls = function.lines.covered != 0;
    file.branches += function.branches;
    file.functions.push_back(std::move(function));
  }
  for (const auto& [line, count] : file.line_counts) file.lines.count(count != 0);
  std::ranges::sort(file.functions, {}, &FunctionCoverage::line);
  return file;
}

}  // namespace

bool LineProbes::add_lines(const std::string& path) {
  Module* module = path.starts_with('/') ? symbolizer_.module(path) : nullptr;
  if (module == nullptr) return false;
  Program program{hits_.size(), module};
  std::map<uint64_t, const ElfSymbol*> functions;
  std::set<uint64_t> addresses;
  for (const auto& [file, starts] : module->line_starts()) {
    if (!is_target_source(file)) continue;
    for (const LineStart& start : starts) {
      if (!module->offset_of_code(start.address) || !addresses.insert(start.address).second)
        continue;
      program.statements.push_back(start.address);
      if (const ElfSymbol* function = module->function_at(start.address)) {
        functions[function->address] = function;
      }
    }
  }
  if (addresses.empty()) return false;

  const BranchFinder finder(*module);
  for (const auto& [address, function] : functions) {
    for (const Branch& branch : finder.branches_in(*function)) {
      const Frame& frame = module->frames_at(branch.address).front();
      if (frame.line == 0 || !is_target_source(frame.file)) continue;
      program.branches.push_back(branch);
      addresses.insert({branch.address, branch.arms[0], branch.arms[1]});
    }
  }

  CodeBlocks blocks{path};
  for (const uint64_t address : addresses) {
    const std::optional<uint64_t> offset = module->offset_of_code(address);
    if (!offset || (!blocks.offsets.empty() && *offset <= blocks.offsets.back())) continue;
    blocks.offsets.push_back(*offset);
    blocks.first_bytes += static_cast<char>(module->code_at(address).front());
  }
  add_blocks(std::move(blocks));
  programs_.back() = std::move(program);
  return true;
}

void LineProbes::add_blocks(CodeBlocks blocks) {
  programs_.push_back({hits_.size()});
  hits_.resize(hits_.size() + blocks.offsets.size());
  breakpoints_.push_back(std::move(blocks));
}

void LineProbes::note_hits(const std::vector<uint32_t>& numbers) {
  for (const uint32_t number : numbers) hits_.at(number) = true;
}

bool LineProbes::was_hit(size_t program, uint64_t address) const {
  const std::vector<uint32_t>& offsets = breakpoints_[program].offsets;
  const std::optional<uint64_t> offset = programs_[program].module->offset_of_code(address);
  const auto found = std::ranges::lower_bound(offsets, offset.value_or(UINT64_MAX));
  return found != offsets.end() && *found == offset &&
         hits_[programs_[program].first_number + (found - offsets.begin())];
}

std::vector<FileCoverage> LineProbes::files(const std::vector<std::string>& left_out) const {
  std::map<std::string, ProbedFile> probed;
  const auto function_of = [&](const Frame& frame) -> ProbedFunction& {
    return probed[frame.file][{frame.function_line, frame.function}];
  };
  for (size_t i = 0; i < programs_.size(); ++i) {
    const Program& program = programs_[i];
    if (std::ranges::count(left_out, breakpoints_[i].name) != 0) continue;
    for (const uint64_t address : program.statements) {
      // Inlined code stands for the lines that call it too.
      for (const Frame& frame : program.module->frames_at(address)) {
        if (frame.line == 0 || !is_target_source(frame.file)) continue;
        function_of(frame).lines[frame.line] |= was_hit(i, address);
      }
    }
    for (const Branch& branch : program.branches) {
      const Frame& frame = program.module->frames_at(branch.address).front();
      const bool ran = branch.has_hooks || was_hit(i, branch.address);
      const std::array ways = {ran && was_hit(i, branch.arms[0]),
                               ran && was_hit(i, branch.arms[1])};
      ProbedFunction& function = function_of(frame);
      function.lines[frame.line] |= ways[0] || ways[1];
      std::array<bool, 2>& best = function.branches[{frame.line, frame.column}];
      if (ways[0] + ways[1] > best[0] + best[1]) best = ways;
    }
  }
  std::vector<FileCoverage> files;
  files.reserve(probed.size());
  for (const auto& [path, functions] : probed) files.push_back(coverage_of_file(path, functions));
  return files;
}

std::vector<ProgramCoverage> LineProbes::programs() const {
  std::vector<ProgramCoverage> programs;
  for (size_t i = 0; i < programs_.size(); ++i) {
    if (programs_[i].module != nullptr) continue;
    ProgramCoverage& program = programs.emplace_back();
    program.path = printable(breakpoints_[i].name);
    for (size_t block = 0; block < breakpoints_[i].offsets.size(); ++block) {
      program.blocks.count(hits_[programs_[i].first_number + block]);
    }
  }
  return programs;
}

}  // namespace reprise
