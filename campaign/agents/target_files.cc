#include "campaign/agents/target_files.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "campaign/digests.h"

namespace reprise::campaign {
namespace {

constexpr size_t kEntryNameDigits = 32;
constexpr std::chrono::hours kCacheLifetime(48);

void forget_unused_files(const fs::path& cache) {
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache, gone)) {
    const fs::file_time_type used = entry.last_write_time(gone);
    if (!gone && used < fs::file_time_type::clock::now() - kCacheLifetime)
      fs::remove_all(entry, gone);
  }
}

fs::path plan_of_entry(const fs::path& entry) {
  return entry.parent_path().parent_path() / "plans" / entry.filename();
}

}  // namespace

fs::path path_below(const fs::path& folder, const fs::path& relative) {
  if (relative.is_absolute() || std::count(relative.begin(), relative.end(), "..") != 0)
    throw UsageError(fmt::format("`{}` leads out of its folder", printable(relative.native())));
  return folder / relative;
}

LocalTarget local_target(const Job& job, const Target& target) {
  forget_unused_files(job.site.work() / "objects");
  if (target.archive().empty()) return {target.argument(), job.site.settings.base};
  const fs::path folder = job.site.work() / "targets" / checked_address(target.archive());
  make_folder_once(folder,
                   [&](const fs::path& fresh) { job.fetch_folder(target.archive(), fresh); });
  fs::last_write_time(folder, fs::file_time_type::clock::now());
  forget_unused_files(folder.parent_path());
  return {folder, path_below(folder, target.source_folder()),
          target.coverage_build().empty() ? "" : path_below(folder, target.coverage_build())};
}

std::vector<std::string> fetch_corpus(const Job& job, const Target& target,
                                      const fs::path& output) {
  SqlRows rows;
  job.transact([&](const Ledger& ledger) {
    rows = ledger.query("SELECT address FROM corpus_parts WHERE campaign = $1 AND target = $2",
                        {target.name()});
  });
  fs::create_directories(output / "queue");
  std::vector<std::string> parts;
  for (const SqlRow& row : rows) {
    job.check_stop();
    parts.push_back(row[0].text);
    try {
      job.fetch_folder(parts.back(), output);
    } catch (const LostObject& error) {
      log_warning("{}: going on without a part of its corpus: {}", target.name(), error.what());
    }
  }
  return parts;
}

std::map<std::string, fs::path> corpus_entries(const fs::path& output) {
  std::map<std::string, fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(output / "queue")) {
    if (!entry.is_regular_file() || entry.path().filename().native().starts_with('.')) continue;
    std::string hash = sha256_of_file(entry);
    if (const fs::path plan = plan_of_entry(entry); fs::exists(plan))
      hash = sha256_of(hash.append(sha256_of_file(plan)));
    entries[hash.substr(0, kEntryNameDigits)] = entry;
  }
  return entries;
}

std::string store_corpus(const Job& job, const std::map<std::string, fs::path>& entries) {
  const TemporaryFolder part(job.scratch);
  for (const auto& [hash, entry] : entries) {
    link_or_copy(entry, part.path() / "queue" / hash);
    if (const fs::path plan = plan_of_entry(entry); fs::exists(plan))
      link_or_copy(plan, part.path() / "plans" / hash);
  }
  return job.store_folder(part.path());
}

void add_corpus_part(const Ledger& ledger, const std::string& target, const std::string& address) {
  ledger.query("INSERT INTO corpus_parts VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
               {target, address});
}

PackedFinding store_finding(const Job& job, const fs::path& folder) {
  PackedFinding finding;
  finding.set_id(folder.filename());
  finding.set_summary(printable(
      nlohmann::json::parse(read_text_file(folder / "finding.json")).value("summary", "")));
  finding.set_snapshot(job.store_file(folder / "snapshot"));
  finding.set_archive(job.store_folder(folder, {"snapshot"}));
  return finding;
}

void fetch_finding(const Job& job, const PackedFinding& finding, const fs::path& findings) {
  publish_folder(path_below(findings, finding.id()), [&](const fs::path& folder) {
    job.fetch_folder(finding.archive(), folder);
    link_or_copy(job.fetch_file(finding.snapshot()), folder / "snapshot");
  });
}

std::vector<PackedFinding> sightings_of(const Ledger& ledger, const std::string& target) {
  return ledger.messages<PackedFinding>(
      "SELECT packed_finding FROM sightings WHERE campaign = $1 AND target = $2 ORDER BY id",
      {target});
}

}  // namespace reprise::campaign
