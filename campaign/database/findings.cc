#include "campaign/database/findings.h"

#include <algorithm>
#include <map>

namespace reprise::campaign {
namespace {

/// Of two targets' views, the one with the lower rank counts.
size_t rank_of_status(const std::string& status) {
  constexpr std::string_view kOrder[] = {"open", "regressed", "new", "unverified", "fixed"};
  return std::ranges::find(kOrder, status) - kOrder;
}

DistinctFinding merged_views(std::vector<TrackedFinding> views, uint32_t run) {
  std::ranges::sort(views, {}, [](const TrackedFinding& view) {
    return std::tuple(-int64_t{view.last_run()}, rank_of_status(view.status()), view.input_bytes(),
                      view.target());
  });
  DistinctFinding distinct{views[0]};
  TrackedFinding& finding = distinct.finding;
  for (const TrackedFinding& view : views) {
    distinct.targets.push_back(view.target());
    finding.set_first_run(std::min(finding.first_run(), view.first_run()));
    finding.set_first_seen(std::min(finding.first_seen(), view.first_seen()));
  }
  std::ranges::sort(distinct.targets);
  if (finding.last_run() < run && distinct.is_open()) finding.set_status("unverified");
  if (finding.status() == "new" && finding.first_run() < run) finding.set_status("open");
  return distinct;
}

}  // namespace

std::vector<TrackedFinding> tracked_findings(const Ledger& ledger) {
  return ledger.messages<TrackedFinding>(
      "SELECT tracked_finding FROM findings WHERE campaign = $1 ORDER BY target, key");
}

void track_finding(const Ledger& ledger, uint32_t run, TrackedFinding finding,
                   const std::vector<std::string>& aliases) {
  finding.set_key(finding.fingerprint());
  finding.set_first_run(run);
  finding.set_last_run(run);
  std::vector<TrackedFinding> same = tracked_findings(ledger);
  std::erase_if(same, [&](const TrackedFinding& known) {
    return known.subject() != finding.subject() ||
           (known.fingerprint() != finding.fingerprint() && known.key() != finding.key() &&
            known.id() != finding.id() && std::ranges::count(aliases, known.id()) == 0);
  });
  std::ranges::sort(same, {}, [](auto& one) { return std::pair(one.first_run(), one.key()); });
  if (!same.empty()) {
    finding.set_key(same[0].key());
    finding.set_first_run(same[0].first_run());
  }
  for (const TrackedFinding& known : same) {
    if (known.target() != finding.target()) continue;
    // A report lists the open and the grave first, so the earlier entry stands for both.
    if (known.last_run() == run) return;
    ledger.query("DELETE FROM findings WHERE campaign = $1 AND target = $2 AND key = $3",
                 {known.target(), known.key()});
  }
  ledger.query(
      "INSERT INTO findings VALUES ($1, $2, $3, $4) ON CONFLICT (campaign, target, key)"
      " DO UPDATE SET tracked_finding = excluded.tracked_finding",
      {finding.target(), finding.key(), message_json(finding)});
}

std::string DistinctFinding::ticket_key(const std::string& campaign) const {
  return campaign + "/" + finding.subject() + "/" + finding.key();
}

std::vector<DistinctFinding> distinct_findings(std::vector<TrackedFinding> tracked,
                                               const Run& run) {
  std::map<std::pair<std::string, std::string>, std::vector<TrackedFinding>> views;
  for (TrackedFinding& finding : tracked) {
    const auto is_its = [&](const Subject& subject) { return subject.name() == finding.subject(); };
    if (std::none_of(run.plan.subjects().begin(), run.plan.subjects().end(), is_its)) continue;
    auto& of_fault = views[{finding.subject(), finding.key()}];
    of_fault.push_back(std::move(finding));
  }
  std::vector<DistinctFinding> distinct;
  distinct.reserve(views.size());
  for (auto& [fault, of_fault] : views)
    distinct.push_back(merged_views(std::move(of_fault), run.number));
  std::ranges::sort(distinct, {}, [](const DistinctFinding& one) {
    return std::tuple(!one.is_open(), one.finding.severity(), !one.is_new(), one.finding.subject(),
                      one.finding.key());
  });
  return distinct;
}

}  // namespace reprise::campaign
