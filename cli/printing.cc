#include "cli/printing.h"

#include <fmt/core.h>
#include <unistd.h>

#include "report/phrases.h"

namespace reprise {

void print_output(std::string_view text) {
  write_all(STDOUT_FILENO, bytes_of(text), "standard output");
}

void print_summary(const Report& report, const fs::path& folder) {
  std::string text;
  for (const ReportedFinding& finding : report.findings) {
    const Classification& rating = finding.classification;
    text += one_line(fmt::format("{} {:<10} {}  {}{}", rating.severity, status_name(finding.status),
                                 finding.id, finding.summary,
                                 rating.cwe.empty() ? "" : " [" + rating.cwe + "]")) +
            "\n";
  }
  for (const auto& [kind, name, met] : report.properties) {
    if (!met) text += fmt::format("never met: {} `{}`\n", kind, name);
  }
  const CodeCoverage& coverage = report.coverage;
  if (coverage.lines.total != 0) {
    text += fmt::format(
        "lines {}, branches {}; {}\n", share_text(coverage.lines), share_text(coverage.branches),
        coverage.kind == "source" ? "exact" : "approximate, from debug information");
  }
  if (coverage.blocks.total != 0) text += fmt::format("blocks {}\n", share_text(coverage.blocks));
  for (const Goal& goal : report.goals) {
    text += fmt::format("goal {} for {}\n", goal.met ? "met" : "MISSED", goal_sentence(goal));
  }
  print_output(
      text +
      one_line(fmt::format("{} ({}): {}. See {}", report.target.name, label_word(report.target),
                           outcome_sentence(report), (folder / "report.html").string())) +
      "\n");
}

}  // namespace reprise
