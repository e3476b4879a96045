#include "fuzzer/mutators/sweep.h"

#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

/// Goes through a fixed list of small changes to an entry, once.
class SweepStage : public Stage {
 public:
  explicit SweepStage(SearchState& search) : Stage(search, {"sweep", 0.6}) {}

  bool applies(const Entry& entry, const Study* /*study*/) const override {
    return search_.mutates_bytes() && entry.sweep_step != SIZE_MAX;
  }

  /// Single bits and small steps are what bring a near miss nearer.
  bool insists(const Entry& entry) override {
    return search_.corpus.traits_of(entry).is_gradual && !search_.rng.one_in(3);
  }

  void step(Round& round, const Visit& visit) override {
    Entry& entry = visit.entry;
    if (entry.sweep_step == SIZE_MAX) return;
    Testcase testcase = entry.testcase;
    if (apply_sweep_step(testcase.input, entry.focus, entry.words,
                         search_.inputs.tokens().dictionary(), entry.sweep_step++)) {
      search_.offer(search_.batch_for_mutants(round), visit.trial, std::move(testcase));
    } else {
      entry.sweep_step = SIZE_MAX;
    }
  }
};

}  // namespace

void add_sweep_stages(SearchState& search, Stages& stages) {
  stages.push_back(std::make_unique<SweepStage>(search));
}

}  // namespace reprise
