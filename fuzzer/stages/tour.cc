#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

/// Runs the model's tour, early on. Chance would take many times as long to meet each case once.
class TourStage : public Stage {
 public:
  TourStage(SearchState& search, std::vector<Bytes> inputs)
      : Stage(search, {.name = "tour"}), inputs_(std::move(inputs)) {
    std::ranges::reverse(inputs_);
  }

  /// Its runs are short.
  double appetite() const override { return inputs_.empty() ? 0 : 200; }

  void plan_own_run(Round& round) override {
    if (inputs_.empty()) return;
    search_.pass_known_faults(inputs_.back());
    search_.offer(round.plain, {this}, {std::move(inputs_.back())});
    inputs_.pop_back();
  }

 private:
  std::vector<Bytes> inputs_;  ///< The last is next.
};

}  // namespace

void add_tour_stages(SearchState& search, Stages& stages) {
  if (search.options.model == nullptr) return;
  std::vector<Bytes> inputs = search.inputs.tour(search.rng);
  if (!inputs.empty()) stages.push_back(std::make_unique<TourStage>(search, std::move(inputs)));
}

}  // namespace reprise
