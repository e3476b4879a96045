#include "campaign/agents/sweep.h"

#include "base/log.h"

namespace reprise::campaign {
namespace {

/// Goes by the text, so that a field added later cannot be forgotten here.
void collect_addresses(std::string_view text, std::set<std::string>& addresses) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  for (size_t start = 0; (start = text.find_first_of(kHexDigits, start)) < text.size();) {
    const size_t end = std::min(text.find_first_not_of(kHexDigits, start), text.size());
    if (end - start == 64) addresses.emplace(text.substr(start, 64));
    start = end;
  }
}

std::vector<std::string> unused_objects(const Ledger& ledger) {
  const SqlRows objects = ledger.query("SELECT address FROM objects WHERE campaign = $1");
  std::set<std::string> used;
  for (const SqlRow& row : ledger.query(
           "SELECT address FROM corpus_parts WHERE campaign = $1"
           " UNION ALL SELECT packed_finding FROM sightings WHERE campaign = $1"
           " UNION ALL SELECT project FROM projects WHERE campaign = $1"
           " UNION ALL SELECT target_result FROM results WHERE campaign = $1 AND (target, run) IN"
           " (SELECT target, MAX(run) FROM results WHERE campaign = $1 GROUP BY target)")) {
    collect_addresses(row[0].text, used);
  }
  std::vector<std::string> unused;
  for (const SqlRow& row : objects) {
    if (!used.contains(row[0].text)) unused.push_back(row[0].text);
  }
  return unused;
}

}  // namespace

void sweep_store(const Job& job) {
  try {
    std::vector<std::string> unused;
    job.transact([&](const Ledger& ledger) { unused = unused_objects(ledger); });
    for (const std::string& address : unused) {
      if (job.stop.stop_requested()) return;
      job.site.store->remove(address);
      job.transact([&](const Ledger& ledger) {
        ledger.query("DELETE FROM objects WHERE campaign = $1 AND address = $2", {address});
      });
    }
  } catch (const std::runtime_error& error) {
    log_warning("old objects stay in the store: {}", job.site.secrets.redacted(error.what()));
  }
}

}  // namespace reprise::campaign
