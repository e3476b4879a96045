#include "workspace/analysis/corpus_review.h"

#include <algorithm>

#include "base/log.h"
#include "executor/engine.h"
#include "report/progress.h"
#include "triage/coverage/llvm_cov.h"
#include "triage/coverage/source_counters.h"
#include "triage/damaged_findings.h"
#include "workspace/analysis/guest_programs.h"
#include "workspace/watched_blocks.h"

namespace reprise {
namespace {

constexpr size_t kQueueBatchRuns = 32;
constexpr uint64_t kMediansToSuspect = 10;
/// Below this a run is not slow, however quick the median.
constexpr uint64_t kLeastSuspectedNs = 1'000'000;
constexpr size_t kMostListedSlowInputs = 10;

/// Gives each entry's index and outcome to `visit`.
void run_entries(std::vector<Testcase> testcases, Executor& executor, const RunOptions& options,
                 const std::function<void(size_t, const Testcase&, const Outcome&)>& visit) {
  for (size_t done = 0; done < testcases.size();) {
    const auto batch =
        std::span(testcases).subspan(done, std::min(kQueueBatchRuns, testcases.size() - done));
    for (const Outcome& outcome : executor.run_some(batch, options)) {
      visit(done, testcases[done], outcome);
      ++done;
    }
  }
}

std::vector<Testcase> testcases_in(const std::vector<NamedTestcase>& queue) {
  std::vector<Testcase> testcases(queue.size());
  std::ranges::transform(queue, testcases.begin(), &NamedTestcase::testcase);
  return testcases;
}

CorpusTiming timing_of(std::vector<SlowInput> entries) {
  if (entries.empty()) return {};
  std::ranges::sort(entries, std::greater(), &SlowInput::busy_ns);
  const uint64_t median_ns = entries[entries.size() / 2].busy_ns;
  std::erase_if(entries, [&](const SlowInput& entry) {
    return entry.busy_ns < std::max(kMediansToSuspect * median_ns, kLeastSuspectedNs);
  });
  const uint64_t count = entries.size();
  entries.resize(std::min(entries.size(), kMostListedSlowInputs));
  return {median_ns, count, std::move(entries)};
}

}  // namespace

CorpusReview::CorpusReview(fs::path folder, OpenBuild& build)
    : folder_(std::move(folder)), build_(build), probes_(build.symbolizer) {
  if (fs::is_directory(folder_ / "queue")) queue_ = read_queue(folder_);
}

void CorpusReview::plant_probes() {
  Session& session = build_.session;
  for (const std::string& path : instrumented_programs(session.sysroot())) {
    if (!probes_.add_lines(path))
      log_warning("{} has no line information of its own", printable(path));
  }
  for (CodeBlocks& blocks :
       blocks_to_watch(session.settings(), session.sysroot(), session.engine().loaded_code())) {
    if (!probes_.add_lines(blocks.name)) probes_.add_blocks(std::move(blocks));
  }
  session.engine().watch_blocks(probes_.breakpoints());
}

CorpusTiming CorpusReview::run_queue(bool measure_coverage) {
  if (measure_coverage) plant_probes();
  std::vector<NamedTestcase> passing;
  std::vector<SlowInput> times;
  Executor& executor = build_.session.executor();
  FindingStore findings(folder_, build_.finding_source());
  // A branch's probes are on the calls of the edge hook, which a lone task makes only if it
  // records.
  const RunOptions options{.events = measure_coverage ? EventDetail::record : EventDetail::search};
  run_entries(testcases_in(queue_), executor, options,
              [&](size_t i, const Testcase& testcase, const Outcome& outcome) {
                probes_.note_hits(outcome.new_blocks);
                properties_.note(outcome);
                if (outcome.is_finding()) findings.add(testcase, outcome, executor);
                if (outcome.verdict != Verdict::ok) return;
                times.push_back({printable("queue/" + queue_[i].name), outcome.busy_ns});
                passing.push_back(std::move(queue_[i]));
              });
  recover_findings(folder_, findings, executor);
  // A failing run is in no queue, and may be the only one that got so far.
  for (const fs::path& finding : finding_folders(folder_)) {
    if (const Finding stored = read_finding_record(finding);
        stored.snapshot_id == build_.session.snapshot_id())
      properties_.note(stored.run);
  }
  queue_ = std::move(passing);
  return timing_of(std::move(times));
}

std::vector<std::string> CorpusReview::source_files() const {
  std::vector<std::string> paths;
  for (FileCoverage& file : probes_.files()) paths.push_back(std::move(file.path));
  return paths;
}

Testcase CorpusReview::fitted_to(OpenBuild& other, const Testcase& testcase) {
  if (&other == &build_ || !depends_on_addresses(testcase)) return testcase;
  const Outcome run = build_.session.executor().run(testcase, kRecordingOptions);
  return AimedPlan(testcase.input, make_portable(testcase, run, build_.symbolizer),
                   other.session.executor(), other.symbolizer)
      .best();
}

bool CorpusReview::count_source_regions(OpenBuild& counting) {
  const fs::path sysroot = counting.session.sysroot();
  std::vector<std::string> programs;
  std::vector<SourceCounters> counters;
  for (const std::string& path : instrumented_programs(sysroot)) {
    const Module* module = counting.symbolizer.module(path);
    if (module == nullptr || !has_source_coverage(module->elf())) continue;
    programs.push_back(path);
    counters.emplace_back(module->elf());
  }
  if (programs.empty()) return false;

  for (SourceCounters& each : counters) each.read_start(*counting.session.debug({}));
  for (const NamedTestcase& entry : queue_) {
    const std::unique_ptr<Debuggee> guest =
        counting.session.debug(fitted_to(counting, entry.testcase));
    guest->resume({});
    for (SourceCounters& each : counters) each.add_run(*guest);
  }
  std::vector<ProfiledProgram> profiles;
  profiles.reserve(programs.size());
  for (size_t i = 0; i < programs.size(); ++i) {
    profiles.push_back({sysroot / programs[i].substr(1), counters[i].raw_profile()});
  }
  counted_files_ = map_with_llvm_cov(profiles);
  counted_programs_ = std::move(programs);
  return true;
}

void CorpusReview::find_leaks(OpenBuild& checking) {
  Executor& executor = checking.session.executor();
  FindingStore findings(folder_, checking.finding_source());
  run_entries(testcases_in(queue_), executor, {},
              [&](size_t, const Testcase& testcase, const Outcome& outcome) {
                if (outcome.verdict == Verdict::memory) findings.add(testcase, outcome, executor);
              });
}

CodeCoverage CorpusReview::coverage(const std::vector<std::string>& exclude) const {
  // A build for coverage may give its program another name, so a program of the fuzzed build is
  // known to be counted by its files too.
  std::vector<FileCoverage> files = counted_files_;
  std::ranges::move(probes_.files(counted_programs_), std::back_inserter(files));
  CodeCoverage coverage = summarise_coverage(std::move(files), probes_.programs(), exclude);
  coverage.testcases = queue_.size();
  return coverage;
}

}  // namespace reprise
