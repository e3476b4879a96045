#include "triage/damaged_findings.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/log.h"
#include "base/sync.h"
#include "base/unfinished.h"
#include "base/user_file.h"
#include "model/file_format.h"
#include "triage/known_inputs.h"
#include "triage/stored_finding.h"

namespace reprise {
namespace {

/// Empty if its record is sound, or if it is some other folder.
std::string damage_to(const fs::path& finding) {
  if (!fs::exists(finding / "record")) {
    const bool was_finding = fs::exists(finding / "finding.json") || fs::exists(finding / "inputs");
    return was_finding ? finding.string() + ": has lost its record" : "";
  }
  try {
    read_finding_record(finding);
  } catch (const DamagedFile& error) {
    return error.what();
  }
  return "";
}

std::vector<std::string> lost_findings(const fs::path& folder) {
  std::vector<std::string> ids;
  for (const fs::path& lost : folders_in(folder / "damaged/findings")) {
    if (!fs::exists(folder / "findings" / lost.filename())) ids.push_back(lost.filename());
  }
  return ids;
}

bool holds_json(const fs::path& file) {
  return fs::exists(file) && nlohmann::json::accept(read_text_file(file));
}

}  // namespace

void set_aside_damaged_findings(const fs::path& folder) {
  for (const fs::path& finding : folders_in(folder / "findings")) {
    if (const std::string why = damage_to(finding); !why.empty())
      set_aside_damaged(folder, finding, why);
  }
}

void recover_findings(const fs::path& folder, FindingStore& store, Executor& executor) {
  for (const std::string& id : lost_findings(folder)) {
    const fs::path lost = folder / "damaged/findings" / id;
    std::vector<KnownInput> known = read_known_inputs(lost);
    if (fs::exists(lost / "input"))
      known.insert(known.begin(), {read_start_of(lost / "input", REPRISE_MAX_INPUT_BYTES)});
    for (KnownInput& one : known) {
      const Testcase testcase{.input = std::move(one.input)};
      const Outcome outcome = executor.run(testcase);
      if (!outcome.is_finding()) continue;
      const FindingStore::Entry entry = store.add(testcase, outcome, executor);
      if (entry.is_new) log_info("recovered {}: {}", entry.folder.native(), entry.summary);
    }
  }
}

std::string describe_lost_findings(const fs::path& folder) {
  const std::vector<std::string> ids = lost_findings(folder);
  if (ids.empty()) return "";
  return fmt::format("the finding {} is damaged and was not met again; to let it go, delete {}",
                     printable(ids[0]), printable((folder / "damaged/findings" / ids[0]).native()));
}

void mend_snapshot_copy(const fs::path& copy, const fs::path& original) {
  if (fs::equivalent(copy, original)) return;
  const Bytes contents = read_file(original);
  if (read_file(copy) == contents) return;
  log_warning("{} is damaged, and will be made again", copy.native());
  const Fd file = Fd::checked(::open(copy.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC),
                              "cannot write " + copy.string());
  write_all(file.get(), contents, copy.native());
  sync_contents(file.get(), copy);
}

void mend_finding(const fs::path& finding_folder, const Finding& finding,
                  const FindingSource& source, Symbolizer& symbolizer) {
  const fs::path snapshot = finding_folder / "snapshot";
  std::error_code absent;
  if (fs::file_size(snapshot, absent) != fs::file_size(source.snapshot_file)) {
    const fs::path kept = keep_snapshot(finding_folder.parent_path().parent_path(), source);
    fs::remove(snapshot);
    link_or_copy(kept, snapshot);
    sync_name(snapshot);
  }
  if (!holds_json(finding_folder / "finding.json"))
    write_finding_files(finding_folder, finding, source.settings, symbolizer);
}

}  // namespace reprise
