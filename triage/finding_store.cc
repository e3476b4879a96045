#include "triage/finding_store.h"

#include <atomic>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/unfinished.h"
#include "triage/fault_identity.h"
#include "triage/stored_finding.h"

namespace reprise {
namespace {

constexpr size_t kFindingIdDigits = 10;

}  // namespace

std::string finding_id(Verdict verdict, const FaultIdentity& identity) {
  return fmt::format("{}-{}", verdict_name(verdict),
                     hex64(hash64(bytes_of(identity.signature))).substr(0, kFindingIdDigits));
}

fs::path keep_snapshot(const fs::path& folder, const FindingSource& source) {
  fs::path snapshot = folder / "snapshots" / source.snapshot_id;
  // A copy, not a link: findings must outlive damage to the cache, or to a file of the user's.
  if (!fs::exists(snapshot)) copy_whole_file(source.snapshot_file, snapshot);
  return snapshot;
}

struct FindingStore::State {
  struct Known {
    std::string id;
    FaultIdentity identity;
  };

  State(fs::path output, FindingSource origin)
      : folder(std::move(output)), source(std::move(origin)), symbolizer(source.sysroot) {}

  void remember(Known finding) {
    known.push_back(std::move(finding));
    count = known.size();
  }

  const Known* find(FailingRun& run) {
    for (const Known& finding : known) {
      if (run.plainly_shows(finding.identity)) return &finding;
    }
    for (Known& finding : known) {
      if (!run.shows(finding.identity)) continue;
      // The next run that ends in this part of the loop is then known without a trace.
      std::vector<std::string>& loop = finding.identity.loop;
      loop.insert(loop.end(), run.identity().loop.begin(), run.identity().loop.end());
      return &finding;
    }
    return nullptr;
  }

  void write(const std::string& id, const Finding& finding) {
    const fs::path snapshot = keep_snapshot(folder, source);
    make_folder_once(folder / "findings" / id, [&](const fs::path& contents) {
      write_finding_files(contents, finding, source.settings, symbolizer);
      link_or_copy(snapshot, contents / "snapshot");
    });
  }

  fs::path folder;
  FindingSource source;
  std::atomic<size_t> count = 0;
  std::mutex mutex;  ///< Guards what follows.
  Symbolizer symbolizer;
  std::vector<Known> known;
};

FindingStore::FindingStore(const fs::path& folder, FindingSource source)
    : state_(std::make_unique<State>(folder, std::move(source))) {
  fs::create_directories(folder / "findings");
  std::set<fs::path> stored;
  for (const auto& entry : fs::directory_iterator(folder / "findings")) {
    if (is_stored_finding(entry.path()) && entry.is_directory()) stored.insert(entry.path());
  }
  for (const fs::path& path : stored) {
    state_->remember({path.filename(), read_finding_record(path).identity});
  }
}

FindingStore::~FindingStore() = default;

FindingStore::Entry FindingStore::add(const Testcase& testcase, const Outcome& outcome,
                                      Executor& executor) {
  REPRISE_ASSERT(outcome.is_finding());
  const std::lock_guard lock(state_->mutex);
  FailingRun run(testcase, outcome, executor, state_->symbolizer);
  const State::Known* known = state_->find(run);
  const std::string id = known ? known->id : finding_id(outcome.verdict, run.identity());
  if (known == nullptr) {
    Outcome recorded = executor.run(testcase, kRecordingOptions);
    if (recorded.digest != outcome.digest) {
      log_warning("{} did not repeat exactly; `reprise replay` looks for the cause", id);
      const bool same_fault =
          recorded.is_finding() &&
          FailingRun(testcase, recorded, executor, state_->symbolizer).shows(run.identity());
      if (!same_fault) recorded = outcome;
    }
    state_->write(id, {testcase, std::move(recorded), state_->source.snapshot_id, run.identity()});
    state_->remember({id, run.identity()});
  }
  return {id, state_->folder / "findings" / id, outcome.verdict,
          summary_of(run.diagnosis(), known ? known->identity : run.identity()), known == nullptr};
}

size_t FindingStore::size() const { return state_->count; }

}  // namespace reprise
