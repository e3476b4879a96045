#include "fuzzer/feedback/coverage.h"

#include <bit>

namespace reprise {

Coverage::Coverage(Domains domains)
    : domains_(std::move(domains)),
      counts_(domains_.size()),
      pages_(domains_.size() * Domain::kFeatures / kPageFeatures) {}

void Coverage::add_page(std::unique_ptr<Page>& page) { page = std::make_unique<Page>(); }

size_t Coverage::count(std::string_view domain) const {
  for (size_t id = 0; id < domains_.size(); ++id) {
    if (domains_[id]->traits().name == domain) return counts_[id];
  }
  return 0;
}

Coverage::Tally Coverage::add_run(const Outcome& outcome, EntryId parent) {
  Tally tally;
  latest_.clear();
  if (outcome.is_rejected) return tally;
  for (size_t id = 0; id < domains_.size(); ++id) {
    const Domain::Traits& traits = domains_[id]->traits();
    if (outcome.verdict != Verdict::ok && !traits.shows_once) continue;
    const size_t first = latest_.size();
    domains_[id]->extract(outcome, latest_);
    size_t fresh = 0;
    for (Feature& feature : std::span(latest_).subspan(first)) {
      feature = feature % Domain::kFeatures + id * Domain::kFeatures;
      Record& record = at(feature);
      if (record.runs == 0) [[unlikely]] {
        ++fresh;
        if (!traits.shows_once) features_.push_back(feature);
      }
      record.runs += record.runs != UINT32_MAX;
      tally.owned_by_parent += record.owner == parent;
    }
    if (traits.shows_once) latest_.resize(first);
    if (fresh == 0) continue;
    counts_[id] += fresh;
    if (!tally.new_in) tally.new_in = id;
    // A few new blocks are mostly an error path, and many are a feature.
    const bool is_code = traits.shows_once && !traits.is_gradual;
    if (is_code) tally.new_blocks += fresh;
    tally.reward = std::max(tally.reward, traits.reward * (is_code ? std::bit_width(fresh) : 1));
  }
  return tally;
}

}  // namespace reprise
