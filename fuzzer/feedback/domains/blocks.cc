#include "fuzzer/feedback/domain.h"

namespace reprise {
namespace {

/// The basic blocks of code that was not instrumented.
class BlockDomain : public Domain {
 public:
  BlockDomain()
      : Domain({.name = "blocks",
                .reward = 1,
                .is_progress = true,
                .shows_once = true,
                .selection_share = 0.75}) {}

  void extract(const Outcome& outcome, std::vector<Feature>& features) override {
    features.insert(features.end(), outcome.new_blocks.begin(), outcome.new_blocks.end());
  }
};

}  // namespace

void add_blocks_domain(const FeedbackOptions& /*options*/, Domains& domains) {
  domains.push_back(std::make_unique<BlockDomain>());
}

}  // namespace reprise
