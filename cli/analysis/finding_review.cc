#include "cli/analysis/finding_review.h"

#include <algorithm>

#include "base/hash.h"
#include "base/log.h"
#include "cli/analysis/fuzzed_target.h"
#include "report/json_files.h"
#include "report/listings.h"
#include "report/phrases.h"
#include "report/progress.h"

namespace reprise {
namespace {

/// From the finding's folder if it is there, and else from what the report quotes.
std::optional<Bytes> input_of(const ReportedFinding& finding, const fs::path& report_folder) {
  Bytes quoted = quoted_input(finding);
  if (finding.digest.empty()) return std::nullopt;
  if (quoted.size() == finding.input_bytes) return quoted;
  const fs::path folder = report_folder / "findings" / fs::path(finding.id).filename();
  return is_stored_finding(folder) ? std::optional(StoredFinding(folder).testcase().input)
                                   : std::nullopt;
}

Precedent precedent_of(const KeptFinding& kept) {
  Precedent precedent{.input = kept.input};
  static_cast<FindingFacts&>(precedent.finding) = kept;
  precedent.finding.status = kept.fixed ? FindingStatus::fixed : FindingStatus::open;
  precedent.finding.first_seen = kept.first_seen;
  return precedent;
}

class FindingReview {
 public:
  FindingReview(const FindingReviewOptions& options, TargetBuilds* builds)
      : options_(options), builds_(builds) {}

  std::vector<ReportedFinding> run() {
    std::vector<ReportedFinding> current;
    std::vector<Precedent> precedents;
    precedents.reserve(options_.kept.size());
    // First, because they have all of their inputs.
    for (const KeptFinding& kept : options_.kept) precedents.push_back(precedent_of(kept));
    for (const Baseline& baseline : options_.baselines) add_precedents(baseline, precedents);
    for (const fs::path& folder : finding_folders(options_.folder)) {
      ReportedFinding finding = reported(folder);
      const OpenBuild* build = builds_ ? builds_->for_kind(finding.kind) : nullptr;
      if (build == nullptr || build->session.snapshot_id() == finding.snapshot ||
          builds_->main().session.snapshot_id() == finding.snapshot) {
        current.push_back(std::move(finding));
      } else {
        if (finding.status == FindingStatus::fresh) finding.status = FindingStatus::open;
        precedents.push_back({finding, input_of(finding, options_.folder)});
      }
    }
    return compare_with_precedents(
        merge_duplicates(std::move(current)), precedents,
        [this](const Precedent& precedent) { return follow_up(precedent); });
  }

 private:
  void add_precedents(const Baseline& baseline, std::vector<Precedent>& precedents) const {
    const bool is_of_this_run = is_same_run(baseline.report.run, options_.run);
    for (ReportedFinding finding : baseline.report.findings) {
      std::optional<Bytes> input = input_of(finding, baseline.folder);
      const fs::path folder = fs::path("findings") / fs::path(finding.id).filename();
      finding.folder = is_stored_finding(options_.folder / folder) ? folder.string() : "";
      precedents.push_back({std::move(finding), std::move(input), is_of_this_run});
    }
  }

  /// A finding of an earlier build is examined once, because that takes a VM of its own.
  Examination examination_of(const fs::path& folder) {
    const StoredFinding stored(folder);
    const std::string& snapshot = stored.recorded().snapshot_id;
    const std::optional<Examination> earlier = read_examination(folder);
    OpenBuild* build =
        builds_ && builds_->main().session.snapshot_id() == snapshot ? &builds_->main() : nullptr;
    if (build == nullptr && earlier && earlier->digest == hex64(stored.recorded().run.digest))
      return *earlier;
    if (build == nullptr) {
      if (!other_ || other_->session.snapshot_id() != snapshot) {
        other_.emplace(stored.snapshot_file(), options_.accel);
      }
      build = &*other_;
    }
    log_info("examining {}", printable(folder.filename().native()));
    Examination examination =
        examine(stored, build->runnable(), options_.examination, earlier ? &*earlier : nullptr);
    write_examination(folder, examination);
    return examination;
  }

  const ReportedFinding& reported(const fs::path& folder) {
    const auto [entry, is_new] = reported_.try_emplace(folder);
    ReportedFinding& finding = entry->second;
    if (!is_new) return finding;
    // Minimising writes the record anew.
    const std::string stored_at = modification_time(folder / "record");
    static_cast<Examination&>(finding) = examination_of(folder);
    finding.id = printable(folder.filename().native());
    finding.folder = "findings/" + finding.id;
    finding.first_seen = options_.run.started;
    if (std::ranges::count(options_.earlier_ids, finding.id) != 0) {
      finding.status = FindingStatus::open;
      finding.first_seen = std::min(finding.first_seen, stored_at);
    }
    if (finding.hang.finished_ns != 0) {
      finding.status = FindingStatus::slow;
      finding.note = "it runs past the timeout, but ends";
    }
    return finding;
  }

  std::optional<FollowUp> follow_up(const Precedent& precedent) {
    const ReportedFinding& old = precedent.finding;
    OpenBuild* build = builds_ ? builds_->for_kind(old.kind) : nullptr;
    if (build == nullptr || !precedent.input) return std::nullopt;
    FollowUp result;
    if (const auto done = options_.rechecked.find(old.id); done != options_.rechecked.end()) {
      result.recheck = done->second;
    } else {
      log_info("looking for {} in this build", one_line(old.id));
      result.recheck = recheck(old.fingerprint, *precedent.input, old.plan, build->runnable(),
                               options_.recheck_runs);
    }
    if (result.recheck.outcome.is_finding()) {
      FindingStore store(options_.folder, build->finding_source());
      result.found = reported(
          store.add(result.recheck.testcase, result.recheck.outcome, build->session.executor())
              .folder);
    }
    return result;
  }

  const FindingReviewOptions& options_;
  TargetBuilds* builds_;
  std::optional<OpenBuild> other_;
  std::map<fs::path, ReportedFinding> reported_;
};

}  // namespace

std::vector<ReportedFinding> review_findings(const FindingReviewOptions& options,
                                             TargetBuilds* builds) {
  return FindingReview(options, builds).run();
}

}  // namespace reprise
