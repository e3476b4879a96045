#include "fuzzer/feedback/domain.h"

namespace reprise {
namespace {

/// The edges of instrumented code.
class EdgeDomain : public Domain {
 public:
  EdgeDomain() : Domain({.name = "edges", .reward = 1, .is_progress = true}) {}

  void extract(const Outcome& outcome, std::vector<Feature>& features) override {
    for (const Feature feature : outcome.features) {
      if (feature < kFirstToldFeature) features.push_back(feature / 8);
    }
  }
};

}  // namespace

void add_edges_domain(const FeedbackOptions& /*options*/, Domains& domains) {
  domains.push_back(std::make_unique<EdgeDomain>());
}

}  // namespace reprise
