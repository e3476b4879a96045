#include "report/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/log.h"

namespace reprise {
namespace {

constexpr std::string_view kStatusNames[] = {"new",        "regressed", "open",
                                             "unverified", "slow",      "fixed"};

}  // namespace

std::string rate_text(double per_second) {
  if (per_second >= 10 && per_second < 1e18) return with_commas(std::llround(per_second));
  return fmt::format("{:.3g}", per_second);
}

std::string duration_text(uint64_t seconds) {
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string virtual_time_text(uint64_t ns) {
  const auto time = static_cast<double>(ns);
  if (time < 1e6) return fmt::format("{:.1f} µs", time / 1e3);
  return time < 1e9 ? fmt::format("{:.2f} ms", time / 1e6) : fmt::format("{:.2f} s", time / 1e9);
}

std::string percent_text(const Covered& share) {
  if (share.total == 0) return "n/a";
  const uint64_t tenths = 1000 * share.covered / share.total;
  return fmt::format("{}.{}%", tenths / 10, tenths % 10);
}

std::string share_text(const Covered& share) {
  if (share.total == 0) return "not measured";
  return fmt::format("{} ({} of {})", percent_text(share), with_commas(share.covered),
                     with_commas(share.total));
}

std::string_view status_name(FindingStatus status) {
  return kStatusNames[static_cast<size_t>(status)];
}

FindingStatus status_named(std::string_view name) {
  const auto* found = std::ranges::find(kStatusNames, name);
  if (found == std::end(kStatusNames)) return FindingStatus::unverified;
  return static_cast<FindingStatus>(found - kStatusNames);
}

std::string label_word(const TargetIdentity& target) {
  return target.label.empty() ? "unlabelled" : target.label;
}

std::string label_sentence(const TargetIdentity& target) {
  if (target.label == "real") return "real: someone's actual program";
  if (target.label == "reference") return "reference: written to test the fuzzer, with known bugs";
  return label_word(target);
}

std::string outcome_sentence(const Report& report) {
  const FindingCounts& counts = report.counts;
  std::string text = counts.open == 0 ? "No open findings" : counted(counts.open, "open finding");
  if (counts.open > 0) text += fmt::format(", {} new", counts.fresh);
  if (const std::string& reason = report.run.not_tested; !reason.empty())
    text = (counts.open == 0 ? "Not tested: " : text + "; not fully tested: ") + reason;
  if (counts.overdue > 0) text += fmt::format(", {} overdue", counts.overdue);
  if (counts.fixed > 0) text += fmt::format("; {} fixed", counts.fixed);
  if (!report.goals.empty()) {
    const bool met = std::ranges::all_of(report.goals, &Goal::met);
    text += met ? "; coverage goals met" : "; a coverage goal is missed";
  }
  return text;
}

std::string coverage_sentence(const CodeCoverage& coverage) {
  const std::string corpus = counted(coverage.testcases, "corpus entry", "corpus entries");
  const std::string_view blocks =
      coverage.programs.empty() ? "" : " Programs without line information count in basic blocks.";
  if (coverage.kind == "source") {
    return fmt::format(
        "Exact: clang's source-based counters, read from a guest after each of {} and mapped by "
        "llvm-cov.{}",
        corpus, blocks);
  }
  if (coverage.kind == "debug-info") {
    return fmt::format(
        "Approximate: the machine code that {} ran, mapped to lines through debug information. "
        "Only lines and branches that the optimiser left as code count, and nothing from before "
        "the snapshot, so llvm-cov's totals differ.{}",
        corpus, blocks);
  }
  if (coverage.kind == "blocks") {
    return fmt::format(
        "Basic blocks only: the programs have no line information. It counts the blocks that {} "
        "ran after the snapshot, out of all in each file.",
        corpus);
  }
  return "Not measured.";
}

std::string goal_sentence(const Goal& goal) {
  return fmt::format("{}: {}, and the goal is {:g}%", goal.measure, share_text(goal.reached),
                     goal.wanted_percent);
}

std::string cwe_text(const Classification& classification) {
  const std::string_view title = cwe_title(classification.cwe);
  return title.empty() ? classification.cwe : fmt::format("{}, {}", classification.cwe, title);
}

std::string deadline_text(const ReportedFinding& finding) {
  if (!finding.is_open() || finding.due.empty()) return "";
  const std::string age = finding.age_days == 0 ? "" : counted(finding.age_days, "day") + " old, ";
  return fmt::format("{}{} {}", age, finding.overdue ? "overdue since" : "due",
                     date_of(finding.due));
}

}  // namespace reprise
