#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

/// Inputs from nothing, by the target's model.
class GenerateStage : public Stage {
 public:
  /// A new script is well formed and short.
  explicit GenerateStage(SearchState& search)
      : Stage(search, {"generate",
                       search.options.target.workload.kind == Workload::operations ? 20 : 0.3}) {}

  bool applies(const Entry& /*entry*/, const Study* /*study*/) const override {
    return search_.options.model != nullptr;
  }

  void step(Round& round, const Visit& /*visit*/) override {
    offer(round, search_.inputs.generate(search_.rng));
  }

  /// Scripts that failed run again without the line that is to blame.
  bool open_round(Round& round, double /*merit*/) override {
    if (!search_.detours) return false;
    for (Bytes& input : search_.detours->take_retries()) offer(round, std::move(input));
    return false;
  }

 private:
  void offer(Round& round, Bytes input) {
    search_.steer(input, kNoEntry);
    search_.pass_known_faults(input);
    search_.offer(round.plain, {this}, {std::move(input)});
  }
};

}  // namespace

void add_generate_stages(SearchState& search, Stages& stages) {
  stages.push_back(std::make_unique<GenerateStage>(search));
}

}  // namespace reprise
