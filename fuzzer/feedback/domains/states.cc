#include "fuzzer/feedback/domain.h"

namespace reprise {
namespace {

/// Whoever wrote the harness chose these, so they count as much as code.
constexpr Domain::Traits kToldStates{
    .name = "states", .reward = 1, .is_progress = true, .corpus_share = 0.5, .free_entries = 4096};
/// Any two replies in a row are a feature, and a new pair mostly means a longer conversation.
constexpr Domain::Traits kToldReplies{.name = "states",
                                      .reward = 0.1,
                                      .corpus_share = 1.0 / 3,
                                      .free_entries = 48,
                                      .selection_share = 0.25};

/// What the guest passed to reprise_feature.
class StateDomain : public Domain {
 public:
  using Domain::Domain;

  void extract(const Outcome& outcome, std::vector<Feature>& features) override {
    for (const Feature feature : outcome.features) {
      if (feature >= kFirstToldFeature) features.push_back(feature / 8);
    }
  }
};

}  // namespace

void add_states_domain(const FeedbackOptions& options, Domains& domains) {
  domains.push_back(
      std::make_unique<StateDomain>(options.hears_replies ? kToldReplies : kToldStates));
}

}  // namespace reprise
