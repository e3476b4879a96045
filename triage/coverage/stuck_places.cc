#include "triage/coverage/stuck_places.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.h"
#include "triage/source_text.h"

namespace reprise {
namespace {

constexpr size_t kMostStuckPlaces = 20;

/// A line that ran, and those behind it that did not.
struct Gate {
  const FunctionCoverage* function = nullptr;
  std::vector<uint32_t> lines_behind;
};

/// By bare name, the size in lines.
using UncalledFunctions = std::map<std::string, uint64_t, std::less<>>;

UncalledFunctions uncalled_functions(const std::vector<FileCoverage>& files) {
  UncalledFunctions sizes;
  std::set<std::string> called;
  for (const FileCoverage& file : files) {
    for (const FunctionCoverage& function : file.functions) {
      const std::string name = function.name.substr(function.name.rfind(':') + 1);
      if (function.calls != 0) called.insert(name);
      sizes[name] = function.lines.total;
    }
  }
  for (const std::string& name : called) sizes.erase(name);
  return sizes;
}

std::map<uint32_t, Gate> gates_in(const FileCoverage& file) {
  std::map<uint32_t, Gate> gates;
  auto next_function = file.functions.begin();
  const FunctionCoverage* function = nullptr;
  uint32_t last_run = 0;
  std::vector<uint32_t> open_branches;
  Gate* blamed = nullptr;
  for (const auto& [line, count] : file.line_counts) {
    for (; next_function != file.functions.end() && next_function->line <= line; ++next_function) {
      function = &*next_function;
      last_run = 0;
      open_branches.clear();
      blamed = nullptr;
    }
    if (function == nullptr || function->calls == 0) continue;
    if (count != 0) {
      if (const Covered ways = file.branches_on(line); ways.covered < ways.total) {
        open_branches.push_back(line);
        gates[line] = {function};
      }
      last_run = line;
      blamed = nullptr;
    } else if (last_run != 0) {
      if (blamed == nullptr) {
        blamed = &gates[open_branches.empty() ? last_run : open_branches.back()];
        blamed->function = function;
        if (!open_branches.empty()) open_branches.pop_back();
      }
      blamed->lines_behind.push_back(line);
    }
  }
  return gates;
}

/// Adds each word that an opening parenthesis follows.
void add_callees(std::string_view line, std::set<std::string_view>& names) {
  size_t start = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '(' && i > start) names.insert(line.substr(start, i - start));
    if (std::isalnum(static_cast<unsigned char>(line[i])) == 0 && line[i] != '_') start = i + 1;
  }
}

void add_stuck_places(const FileCoverage& file, const UncalledFunctions& uncalled,
                      std::vector<StuckPlace>& places) {
  const std::vector<std::string> source = read_source(file.path);
  const auto text_of_line = [&](size_t line) {
    return line - 1 < source.size() ? std::string_view(source[line - 1]) : std::string_view();
  };
  for (const auto& [line, gate] : gates_in(file)) {
    std::set<std::string_view> callees;
    add_callees(text_of_line(line), callees);
    for (const uint32_t behind : gate.lines_behind) add_callees(text_of_line(behind), callees);
    uint64_t total = gate.lines_behind.size();
    for (const std::string_view name : callees) {
      if (const auto callee = uncalled.find(name); callee != uncalled.end())
        total += callee->second;
    }
    if (total == 0) continue;
    places.push_back(
        {file.path, line, gate.function->name, std::string(trimmed(text_of_line(line))), total});
  }
}

}  // namespace

std::vector<StuckPlace> find_stuck_places(const std::vector<FileCoverage>& files) {
  const UncalledFunctions uncalled = uncalled_functions(files);
  std::vector<StuckPlace> places;
  for (const FileCoverage& file : files) add_stuck_places(file, uncalled, places);
  std::ranges::sort(places, [](const StuckPlace& a, const StuckPlace& b) {
    return std::tie(b.lines_behind, a.file, a.line) < std::tie(a.lines_behind, b.file, b.line);
  });
  places.resize(std::min(places.size(), kMostStuckPlaces));
  return places;
}

}  // namespace reprise
