#include <bit>

#include "fuzzer/mutators/sweep.h"
#include "fuzzer/search.h"

namespace reprise {
namespace {

/// A run that logs more comparisons than this is noticeably slower.
constexpr size_t kCheapComparisons = 128;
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

}  // namespace

template <typename Mutate>
bool Search::choose_mutant(Bytes& input, Trial& trial, const Mutate& mutate) {
  if (!fuzzes_service()) {
    const std::optional<Havoc::Recipe> recipe = mutate(input);
    if (recipe) trial.recipe = *recipe;
    return recipe.has_value();
  }
  const Bytes parent = input;
  double total = 0;
  for (size_t i = 0; i < kCandidates; ++i) {
    Bytes candidate = parent;
    const std::optional<Havoc::Recipe> recipe = mutate(candidate);
    if (!recipe || candidate == parent || candidate.size() > options_.target.max_input_bytes)
      continue;
    const EditTraits edit = inputs_.describe(parent, candidate);
    const double odds = edit_odds_.odds(edit);
    total += odds * odds;
    if (rng_.fraction() * total > odds * odds) continue;
    input = std::move(candidate);
    trial.recipe = *recipe;
    trial.edit = edit;
  }
  if (total > 0) edit_odds_.note_chosen(trial.edit);
  return total > 0;
}

void Search::plan_endings(Round& round, const Visit& visit) {
  Testcase base = visit.entry.testcase;
  mostly_drop_faults(base, rng_);
  const uint32_t kept = late_boundary(visit.entry.boundaries, rng_);
  // The longer the prefix, the more runs it takes to pay for running it once.
  const size_t skipped =
      std::ranges::upper_bound(visit.entry.boundaries, kept) - visit.entry.boundaries.begin();
  size_t count = std::min(kEndingsPerBoundary * skipped, 4 * round_size());
  if (options_.model != nullptr) count = std::min(count, options_.model->most_endings());
  Trial trial = visit.trial;
  InputMutator::Background background = visit.background;
  const auto mutate_ending = [&](Bytes& input) -> std::optional<Havoc::Recipe> {
    const Havoc::Recipe recipe =
        inputs_.mutate_rest(input, kept, trial.activity == Activity::records, background, rng_);
    // One run without the prefix would cost the executor its snapshot.
    if (input.size() < kept || !std::equal(input.begin(), input.begin() + kept, base.input.begin()))
      return std::nullopt;
    return recipe;
  };
  for (size_t i = 0; i < count; ++i) {
    if (i % kRunsPerVisit == 0) background.donor = corpus_.pick_donor(rng_).testcase.input;
    Testcase testcase = with_room_to_grow(base);
    if (!choose_mutant(testcase.input, trial, mutate_ending)) continue;
    if (options_.incremental) testcase.shared_prefix = kept;
    offer(round.plain, trial, std::move(testcase));
  }
}

void Search::plan_request(Round& round, const Visit& visit) {
  round.requests.testcases.push_back(
      {CustomMutator::request(visit.entry.testcase.input, visit.background, inputs_.tokens(),
                              options_.target.max_input_bytes, rng_)});
  round.requests.trials.push_back({Activity::request, visit.trial.parent});
}

InputMutator::Background Search::background_of(const Entry& entry, const Study* study) {
  InputMutator::Background background{
      {}, corpus_.pick_donor(rng_).testcase.input, entry.focus, entry.words};
  // An entry that reached no new code compares much the same as its forebears.
  for (EntryId id = entry.parent; study == nullptr && id != kNoEntry; id = corpus_[id].parent) {
    study = study_of(id);
  }
  if (study != nullptr) background.comparisons = study->comparisons.sample;
  if (options_.model == nullptr) {
    background.length_field = LengthField::guess(entry.testcase.input, rng_);
  }
  return background;
}

void Search::plan_step(Round& round, const Visit& visit) {
  Entry& entry = visit.entry;
  Study* study = visit.study;
  Trial trial = visit.trial;
  Batch* batch = &round.plain;
  Testcase testcase;
  switch (trial.activity) {
    case Activity::probe:
    case Activity::havoc:
      batch = trial.activity == Activity::probe ? &round.probing : &batch_for_mutants(round);
      testcase = with_room_to_grow(entry.testcase);
      mostly_drop_faults(testcase, rng_);
      if (!choose_mutant(testcase.input, trial, [&](Bytes& input) {
            return inputs_.mutate(input, visit.background, rng_);
          })) {
        return;
      }
      if (trial.activity == Activity::probe)
        trial.replaced = last_shared_byte(testcase.input, entry.testcase.input);
      break;
    case Activity::records:
      batch = &batch_for_mutants(round);
      testcase = with_room_to_grow(entry.testcase);
      inputs_.mutate_records(testcase.input, visit.background, rng_);
      break;
    case Activity::replace:
      if (study->comparisons.replacements.empty()) return;
      testcase = study->testcase;
      trial.replaced = solver_.replace_next(study->comparisons, testcase.input, rng_);
      if (may_log() && (study->comparisons.count <= kCheapComparisons || rng_.one_in(8))) {
        batch = &round.probing;
      }
      break;
    case Activity::sweep:
      if (entry.sweep_step == SIZE_MAX) return;
      batch = &batch_for_mutants(round);
      testcase = entry.testcase;
      if (!apply_sweep_step(testcase.input, entry.focus, entry.words, inputs_.tokens().dictionary(),
                            entry.sweep_step++)) {
        entry.sweep_step = SIZE_MAX;
        return;
      }
      break;
    case Activity::generate:
      trial.parent = kNoEntry;
      testcase.input = inputs_.generate(rng_);
      break;
    case Activity::schedule:
      testcase = study->plans->next_schedule(place_attempts_, rng_);
      break;
    case Activity::fault:
      testcase = study->plans->next_faults(options_.target, place_attempts_, rng_);
      break;
    default:
      testcase = entry.testcase;
      testcase.entropy = rng_.next();
  }
  offer(*batch, trial, std::move(testcase));
}

void Search::plan_interleavings(Round& round) {
  PlanMutator& plans = pool_.pick(kRunsPerVisit, rng_);
  for (size_t i = 0; i < kRunsPerVisit; ++i) {
    const bool with_faults = !options_.target.faults.empty() && rng_.one_in(4);
    Testcase testcase = with_faults ? plans.next_faults(options_.target, place_attempts_, rng_)
                                    : plans.next_schedule(place_attempts_, rng_);
    // What a race does can depend on the input without any branch showing it.
    if (rng_.one_in(8) && !options_.custom_mutator.mutates) {
      inputs_.mutate(testcase.input, {{}, corpus_.pick_donor(rng_).testcase.input}, rng_);
    }
    offer(round.plain, {Activity::interleave}, std::move(testcase));
  }
}

}  // namespace reprise
