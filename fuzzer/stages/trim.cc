#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

/// Tries smaller variants of an entry. One that still reaches all that it owns takes its place.
class TrimStage : public Stage {
 public:
  /// Of an uninstrumented service, only entries of little worth can be trimmed.
  explicit TrimStage(SearchState& search)
      : Stage(
            search,
            {.name = "trim", .prior = search.fuzzes_service() ? 1.0 : 16, .shrink_reward = 0.05}) {}

  bool applies(const Entry& entry, const Study* /*study*/) const override {
    return search_.is_untrimmed(entry);
  }

  void visit(Round& round, const Visit& visit) override {
    const Testcase& whole = visit.entry.testcase;
    visit.entry.failed_cuts += kRunsPerVisit;
    for (Bytes& input : search_.inputs.reductions(whole.input, kRunsPerVisit, search_.rng)) {
      search_.offer(round.plain, visit.trial, with_input(whole, std::move(input)));
    }
  }
};

}  // namespace

void add_trim_stages(SearchState& search, Stages& stages) {
  stages.push_back(std::make_unique<TrimStage>(search));
}

}  // namespace reprise
