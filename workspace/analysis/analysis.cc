#include "workspace/analysis/analysis.h"

#include <algorithm>

#include "base/error.h"
#include "base/exit_codes.h"
#include "base/log.h"
#include "report/json_files.h"
#include "report/phrases.h"
#include "report/progress.h"
#include "report/renderers.h"
#include "snapshot/snapshot_file.h"
#include "triage/damaged_findings.h"
#include "workspace/analysis/corpus_review.h"
#include "workspace/analysis/finding_review.h"
#include "workspace/analysis/fuzzed_target.h"
#include "workspace/analysis/guest_programs.h"
#include "workspace/analysis/scan_place.h"

namespace reprise {
namespace {

constexpr size_t kReportedProgressPoints = 240;

class Analysis {
 public:
  explicit Analysis(const AnalysisOptions& options)
      : options_(options), folder_(options.folder), record_(record_of_last_run(folder_)) {}

  Report run() && {
    read_folder();
    review_.accel = resolved_accel(options_.accel);
    open_build();
    std::optional<TargetBuilds> builds;
    if (build_) review_corpus(builds);
    review_.target = report_.target.name;
    report_.findings = review_findings(review_, builds ? &*builds : nullptr);
    if (report_.run.not_tested.empty()) report_.run.not_tested = describe_lost_findings(folder_);
    report_.generated = utc_time(std::time(nullptr));
    conclude_report(report_);
    write_reports(folder_, report_, scan_place_of(manifest_, report_.target));
    return std::move(report_);
  }

 private:
  const RunRecord* record() const { return record_ ? &*record_ : nullptr; }

  void note(const std::string& text) {
    log_warning("{}", printable(text));
    report_.notes.push_back(printable(text));
  }

  /// All that needs no guest, so that a bad file is reported at once.
  void read_folder() {
    const ReportArguments& arguments = options_.report;
    target_ = options_.target.empty() ? find_fuzzed_target(folder_, record()) : options_.target;
    if (target_) manifest_ = manifest_of(*target_);
    report_.run = summarise_run(folder_, record());
    report_.progress = read_progress(folder_, kReportedProgressPoints);
    report_.target = record_ ? record_->target : unrecorded_target(folder_);
    report_.versions = {record_ ? record_->reprise_version : "", REPRISE_VERSION};

    report_.policy = arguments.applied_to(manifest_ ? manifest_->report
                                          : record_ ? record_->policy
                                                    : ReportPolicy{});
    // As they were when the guest was fuzzed.
    if (record_) report_.policy.stand_ins = record_->policy.stand_ins;
    for (const auto& [name, text] : report_.policy.stand_ins)
      report_.notes.push_back(printable(fmt::format("Stand-in ({}): {}.", name, text)));

    review_ = {.folder = folder_,
               .run = report_.run,
               .examination = options_.examination,
               .kept = arguments.kept_findings(manifest_),
               .rechecked = options_.rechecked};
    if (record_) {
      review_.earlier_ids = record_->earlier_findings;
      review_.earlier_callers = record_->earlier_callers;
    }
    if (fs::exists(folder_ / "report.json")) review_.baselines.push_back(read_baseline(folder_));
    for (const std::string& path : arguments.baselines)
      review_.baselines.push_back(read_baseline(path));
    for (const Baseline& baseline : review_.baselines) remember_runs(baseline.report, report_);
  }

  void open_fuzzed_snapshot() {
    const std::optional<fs::path> snapshot = find_fuzzed_snapshot(folder_, record());
    try {
      if (snapshot) build_.emplace(*snapshot, review_.accel);
    } catch (const UsageError& error) {
      if (!target_) throw;
      log_warning("{}", printable(error.what()));
    }
  }

  void open_target_anew() {
    refuse_other_target(folder_, *target_);
    build_.emplace(*target_, review_.accel);
    is_rebuilt_ = build_->session.snapshot_id() != report_.run.snapshot;
    if (is_rebuilt_) {
      note(
          "The folder does not have the snapshot that was fuzzed, so this report uses a new one of "
          "the target as it is now.");
    } else {
      keep_snapshot(folder_, build_->finding_source());
    }
  }

  void open_build() {
    open_fuzzed_snapshot();
    if (!build_ && target_) open_target_anew();
    if (!build_) {
      return note(
          "Neither the target nor its snapshot was found, so there is no coverage. Name the target "
          "with --target.");
    }
    const Session& session = build_->session;
    const TargetSettings& settings = session.settings();
    report_.target = {printable(settings.name), printable(settings.component),
                      printable(settings.label)};
    if (report_.run.snapshot.empty()) report_.run.snapshot = session.snapshot_id();
    report_.versions.guest_kernel =
        printable(SnapshotFile(session.snapshot_file()).header().kernel_release);
    report_.versions.compilers = compilers_of(*build_);
  }

  /// Whether the manifest no longer gives the programs that were fuzzed. A checkout changes the
  /// times of files, and a new release their programs, so it takes both.
  bool has_changed(std::vector<std::string> sources) const {
    if (is_rebuilt_) return false;
    sources.push_back(manifest_->file);
    const auto is_newer = [&](const std::string& file) {
      return modification_time(file) > report_.run.started;
    };
    if (std::ranges::none_of(sources, is_newer)) return false;
    try {
      return !has_same_programs(*manifest_, build_->session.sysroot());
    } catch (const UsageError&) {
      return true;
    }
  }

  void review_corpus(std::optional<TargetBuilds>& builds) {
    CorpusReview corpus(folder_, *build_);
    report_.timing = corpus.run_queue(!options_.no_coverage);
    report_.properties = corpus.properties();
    review_.examination.median_busy_ns = report_.timing.median_busy_ns;
    const std::vector<std::string> sources = corpus.source_files();
    std::optional<Manifest> as_fuzzed = manifest_;
    if (manifest_ && has_changed(sources)) {
      note(
          "The target has changed since this run. The report is of the build that was fuzzed, but "
          "the source text in it is today's.");
      as_fuzzed.reset();
    }
    if (!options_.no_coverage) {
      count_source_regions(corpus,
                           as_fuzzed ? with_source_coverage(*as_fuzzed, sources) : std::nullopt);
      report_.coverage = corpus.coverage(report_.policy.exclude);
    }
    builds.emplace(*build_, as_fuzzed, review_.accel);
    if (!options_.report.leaks) return;
    OpenBuild* checking = builds->leak_checking();
    if (checking == nullptr)
      throw UsageError("--leaks needs the target as it was fuzzed; name it with --target");
    if (!uses_leak_sanitizer(*checking))
      note(
          "No program has LeakSanitizer, so --leaks can find nothing. Build with "
          "-fsanitize=address.");
    corpus.find_leaks(*checking);
  }

  void count_source_regions(CorpusReview& corpus, const std::optional<Manifest>& rebuilt) {
    if (const std::string& given = options_.report.coverage_build; !given.empty()) {
      OpenBuild counting(given, review_.accel);
      if (corpus.count_source_regions(counting)) return;
      throw UsageError(
          fmt::format("--coverage-build {}: build it with `reprise cc -fprofile-instr-generate "
                      "-fcoverage-mapping`",
                      given));
    }
    if (corpus.count_source_regions(*build_) || !rebuilt) return;
    try {
      OpenBuild counting(cached_snapshot(*rebuilt, review_.accel).path(), review_.accel);
      corpus.count_source_regions(counting);
    } catch (const std::runtime_error& error) {
      note(fmt::format("The build for exact coverage failed: {}", error.what()));
    }
  }

  const AnalysisOptions& options_;
  const fs::path folder_;
  const std::optional<RunRecord> record_;
  std::optional<std::string> target_;
  std::optional<Manifest> manifest_;
  std::optional<OpenBuild> build_;
  bool is_rebuilt_ = false;
  FindingReviewOptions review_;
  Report report_;
};

}  // namespace

Report analyze_folder(const AnalysisOptions& options) {
  if (!fs::exists(options.folder / "fuzzer_stats")) {
    throw UsageError(
        fmt::format("{}: not an output folder of `reprise fuzz` (it has no fuzzer_stats)",
                    options.folder.string()));
  }
  set_aside_damaged_records(options.folder);
  set_aside_damaged_findings(options.folder);
  return Analysis(options).run();
}

int exit_code_for(const Report& report, uint64_t findings) {
  if (findings != 0) return kExitFinding;
  const bool is_tested =
      report.run.not_tested.empty() && std::ranges::all_of(report.goals, &Goal::met);
  return is_tested ? kExitOk : kExitNotTested;
}

}  // namespace reprise
