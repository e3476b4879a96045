// Stages that stack random edits on an entry's input.

#include <bit>

#include "fuzzer/stages/stage.h"

namespace reprise {
namespace {

/// With fewer, an incremental snapshot saves too little to be worth the many runs on one prefix.
constexpr size_t kLeastBoundaries = 3;
constexpr size_t kEndingsPerBoundary = 12;
/// Mutants made for each run of an uninstrumented service.
constexpr size_t kCandidates = 16;

/// Follow-ups look first at what comes after it.
Extent last_shared_byte(ByteView first, ByteView second) {
  const size_t shared = std::ranges::mismatch(first, second).in1 - first.begin();
  return shared == 0 ? Extent{} : Extent{shared - 1, 1};
}

/// Mostly one of the last few, as a run then skips the most.
uint32_t late_boundary(std::span<const uint32_t> boundaries, Rng& rng) {
  if (rng.one_in(16)) return rng.pick(boundaries);
  const size_t from_end = std::countr_zero(rng.next());
  return boundaries[boundaries.size() - 1 - from_end % (boundaries.size() / 2 + 1)];
}

/// A copy that most mutations can lengthen without another allocation.
Testcase with_room_to_grow(const Testcase& testcase) {
  constexpr size_t kRoomBytes = 64;
  Testcase copy = with_input(testcase, {});
  copy.input.reserve(testcase.input.size() + kRoomBytes);
  copy.input.assign(testcase.input.begin(), testcase.input.end());
  return copy;
}

/// An inherited fault would cut short most of what a new input tries.
void mostly_drop_faults(Testcase& testcase, Rng& rng) {
  if (!testcase.faults.empty() && !rng.one_in(3)) testcase.faults.clear();
}

class HavocStage : public Stage {
 public:
  enum class Kind {
    anything,
    records,  ///< With whole lines only.
    probe,    ///< With comparisons logged, so that follow-ups can mend or extend it.
  };

  HavocStage(SearchState& search, Kind kind, Traits traits) : Stage(search, traits), kind_(kind) {}

  bool applies(const Entry& entry, const Study* study) const override {
    if (!search_.options.target.takes_input()) return false;
    if (kind_ == Kind::anything) return !search_.options.custom_mutator.mutates;
    if (!search_.mutates_bytes()) return false;
    if (kind_ == Kind::records) return has_records(entry.testcase.input);
    return study != nullptr && search_.options.feedback && search_.may_log();
  }

  void visit(Round& round, const Visit& visit) override {
    background_ = search_.background_of(visit.entry, visit.study);
    if (kind_ != Kind::probe && visit.entry.boundaries.size() >= kLeastBoundaries &&
        !search_.options.value_profile && !search_.rng.one_in(4)) {
      return vary_endings(round, visit);
    }
    Stage::visit(round, visit);
  }

  /// Under a value profile plain havoc logs too, far more often than follow-ups could run.
  void follow_comparisons(const Trial& trial, const Testcase& testcase,
                          const Outcome& outcome) override {
    if (kind_ == Kind::probe) suggest_follow_ups(search_, trial, testcase, outcome);
  }

 private:
  void step(Round& round, const Visit& visit) override {
    Testcase testcase = with_room_to_grow(visit.entry.testcase);
    Trial trial = visit.trial;
    if (kind_ == Kind::records) {
      search_.inputs.mutate_records(testcase.input, background_, search_.rng);
    } else {
      mostly_drop_faults(testcase, search_.rng);
      const auto mutate = [&](Bytes& input) {
        return search_.inputs.mutate(input, background_, search_.rng);
      };
      if (!choose_mutant(testcase.input, trial, mutate)) return;
    }
    if (kind_ != Kind::probe) {
      search_.steer(testcase.input, trial.parent);
      search_.pass_known_faults(testcase.input);
      return search_.offer(search_.batch_for_mutants(round), trial, std::move(testcase));
    }
    trial.replaced = last_shared_byte(testcase.input, visit.entry.testcase.input);
    search_.offer(round.probing, trial, std::move(testcase));
  }

  /// Has `mutate` change `input`. Where runs are dear it makes several mutants, and draws one by
  /// their odds. `mutate` returns nothing for a mutant of no use, and false means that all were.
  template <typename Mutate>
  bool choose_mutant(Bytes& input, Trial& trial, const Mutate& mutate) {
    if (!search_.fuzzes_service()) {
      const std::optional<Havoc::Recipe> recipe = mutate(input);
      if (recipe) trial.recipe = *recipe;
      return recipe.has_value();
    }
    const Bytes parent = input;
    double total = 0;
    for (size_t i = 0; i < kCandidates; ++i) {
      Bytes candidate = parent;
      const std::optional<Havoc::Recipe> recipe = mutate(candidate);
      if (!recipe || candidate == parent ||
          candidate.size() > search_.options.target.max_input_bytes)
        continue;
      const EditTraits edit = search_.inputs.describe_input(parent, candidate);
      const double odds = search_.edit_odds.odds(edit);
      total += odds * odds;
      if (search_.rng.fraction() * total > odds * odds) continue;
      input = std::move(candidate);
      trial.recipe = *recipe;
      trial.edit = edit;
    }
    if (total > 0) search_.edit_odds.note_chosen(trial.edit);
    return total > 0;
  }

  /// Many runs with one prefix, which the executor then runs only once.
  void vary_endings(Round& round, const Visit& visit) {
    Rng& rng = search_.rng;
    Testcase base = visit.entry.testcase;
    mostly_drop_faults(base, rng);
    const std::vector<uint32_t>& boundaries = visit.entry.boundaries;
    const uint32_t kept = late_boundary(boundaries, rng);
    // The longer the prefix, the more runs it takes to pay for running it once.
    const size_t skipped = std::ranges::upper_bound(boundaries, kept) - boundaries.begin();
    size_t count = std::min(kEndingsPerBoundary * skipped, 4 * search_.round_size());
    if (const InputModel* model = search_.options.model)
      count = std::min(count, model->most_endings());
    Trial trial = visit.trial;
    const auto mutate_ending = [&](Bytes& input) -> std::optional<Havoc::Recipe> {
      const Havoc::Recipe recipe =
          search_.inputs.mutate_rest(input, kept, kind_ == Kind::records, background_, rng);
      // One run without the prefix would cost the executor its snapshot.
      if (input.size() < kept ||
          !std::equal(input.begin(), input.begin() + kept, base.input.begin()))
        return std::nullopt;
      return recipe;
    };
    for (size_t i = 0; i < count; ++i) {
      if (i % kRunsPerVisit == 0) background_.donor = search_.corpus.pick_donor(rng).testcase.input;
      Testcase testcase = with_room_to_grow(base);
      if (!choose_mutant(testcase.input, trial, mutate_ending)) continue;
      search_.steer(testcase.input, trial.parent);
      if (search_.options.incremental) testcase.shared_prefix = kept;
      search_.offer(round.plain, trial, std::move(testcase));
    }
  }

  Kind kind_;
  InputMutator::Background background_;  ///< Of the visit under way.
};

}  // namespace

void add_havoc_stages(SearchState& search, Stages& stages) {
  const auto add = [&](HavocStage::Kind kind, std::string_view name, double prior) {
    stages.push_back(std::make_unique<HavocStage>(search, kind, Stage::Traits{name, prior}));
  };
  // For scripts it stands in for all the stages on bytes.
  add(HavocStage::Kind::anything, "havoc",
      search.options.target.workload.kind == Workload::operations ? 24 : 8);
  add(HavocStage::Kind::records, "records", 10);
  add(HavocStage::Kind::probe, "probe", 1);
}

}  // namespace reprise
