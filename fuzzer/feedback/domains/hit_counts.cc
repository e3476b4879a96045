#include "fuzzer/feedback/domain.h"

namespace reprise {
namespace {

/// How often each edge or state was reached, roughly.
class HitCountDomain : public Domain {
 public:
  HitCountDomain()
      : Domain({.name = "hit counts",
                .reward = 0.1,
                .corpus_share = 0.75,
                .free_entries = 1024,
                .selection_share = 0.25}) {}

  void extract(const Outcome& outcome, std::vector<Feature>& features) override {
    static_assert(kFeatureCount <= kFeatures);
    features.insert(features.end(), outcome.features.begin(), outcome.features.end());
  }
};

}  // namespace

void add_hit_counts_domain(const FeedbackOptions& options, Domains& domains) {
  if (options.counts_hits) domains.push_back(std::make_unique<HitCountDomain>());
}

}  // namespace reprise
