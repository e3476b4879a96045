#include <algorithm>
#include <set>

#include "base/log.h"
#include "report/phrases.h"
#include "report/renderers.h"

namespace reprise {
namespace {

std::string lcov_functions(const FileCoverage& file) {
  std::string lines;
  std::string calls;
  std::set<std::string> names;
  Covered entered;
  for (const FunctionCoverage& function : file.functions) {
    // Overloads share a name, and lcov knows a function by nothing else.
    std::string name = one_line(function.name);
    std::ranges::replace(name, ',', ';');
    if (name.empty() || !names.insert(name).second) name += fmt::format("@{}", function.line);
    lines += fmt::format("FN:{},{}\n", function.line, name);
    calls += fmt::format("FNDA:{},{}\n", function.calls, name);
    entered.count(function.calls != 0);
  }
  return fmt::format("{}{}FNF:{}\nFNH:{}\n", lines, calls, entered.total, entered.covered);
}

std::string lcov_branches(const FileCoverage& file) {
  std::string text;
  for (const auto& [line, ways] : file.branch_counts) {
    const bool reached = std::ranges::any_of(ways, [](uint64_t count) { return count != 0; });
    for (size_t i = 0; i < ways.size(); ++i) {
      text += fmt::format("BRDA:{},0,{},{}\n", line, i, reached ? std::to_string(ways[i]) : "-");
    }
  }
  return fmt::format("{}BRF:{}\nBRH:{}\n", text, file.branches.total, file.branches.covered);
}

}  // namespace

std::string lcov_tracefile(const Report& report) {
  // A test's name may have only letters, digits and underscores.
  std::string name = report.target.name + "_" + label_word(report.target);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  std::string text;
  for (const FileCoverage& file : report.coverage.files) {
    text += fmt::format("TN:{}\nSF:{}\n", name, one_line(file.path));
    text += lcov_functions(file) + lcov_branches(file);
    for (const auto& [line, count] : file.line_counts)
      text += fmt::format("DA:{},{}\n", line, count);
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", file.lines.total, file.lines.covered);
  }
  return text;
}

std::string annotated_source(const Report& report) {
  std::string text = fmt::format(
      "{} ({})\n{}\nThe columns are the line, how often it ran, and the ways taken of its "
      "branches.\n",
      one_line(report.target.name), one_line(label_word(report.target)),
      coverage_sentence(report.coverage));
  for (const FileCoverage& file : report.coverage.files) {
    text += fmt::format("\n{}: lines {}, branches {}\n", one_line(file.path),
                        share_text(file.lines), share_text(file.branches));
    uint32_t number = 0;
    for (const std::string& line : read_source(file.path)) {
      const auto count = file.line_counts.find(++number);
      std::string runs;
      if (count != file.line_counts.end()) {
        runs = count->second == 0 ? "never" : file.exact ? std::to_string(count->second) : "ran";
      }
      const Covered ways = file.branches_on(number);
      text += fmt::format("{:>6}|{:>10}|{:>7}|{}\n", number, runs,
                          ways.total ? fmt::format("{}/{}", ways.covered, ways.total) : "", line);
    }
    if (number == 0) text += "(this host does not have the file)\n";
  }
  return text;
}

}  // namespace reprise
