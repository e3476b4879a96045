#include <bit>

#include "fuzzer/mutators/sweep.h"
#include "fuzzer/search.h"

namespace reprise {
namespace {

constexpr size_t kRunsPerVisit = 8;
/// Short rounds act on a find sooner; long ones spend less on round trips to the executor.
constexpr size_t kMinRoundRuns = 16;
constexpr size_t kMaxRoundRuns = 128;
/// A run that logs more comparisons than this is noticeably slower.
constexpr size_t kCheapComparisons = 128;
constexpr size_t kFollowUpsOverBudget = 3;
/// With fewer, an incremental snapshot saves too little to be worth the many runs on one prefix.
constexpr size_t kLeastBoundaries = 3;
constexpr size_t kEndingsPerBoundary = 12;

/// Follow-ups look first at what comes after it.
Extent last_shared_byte(ByteView first, ByteView second) {
  const size_t shared = std::ranges::mismatch(first, second).in1 - first.begin();
  return shared == 0 ? Extent{} : Extent{shared - 1, 1};
}

Testcase with_input(const Testcase& plan, Bytes input) {
  return {std::move(input), plan.schedule, plan.faults, plan.entropy};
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

size_t Search::round_size() const {
  return std::clamp<size_t>(runs_ / 32, kMinRoundRuns, kMaxRoundRuns);
}

Round Search::plan() {
  const size_t size = round_size();
  Round round;
  round.plain.testcases.reserve(size + kRunsPerVisit);
  round.plain.trials.reserve(size + kRunsPerVisit);
  plan_first_runs(round, size);
  const size_t first_runs = round.size();
  corpus_.reweigh(runs_);
  if (may_log()) {
    const double merit = activities_.merit(static_cast<size_t>(Activity::follow_up));
    plan_follow_ups(round, static_cast<size_t>(size * std::min(merit / 6, 0.5)) + 3);
  } else if (logging_.lends()) {
    // A chain takes one round for each link, so these rounds hold nothing else.
    plan_follow_ups(round, kFollowUpsOverBudget);
    if (round.size() > first_runs) return round;
  } else {
    // Chains that never end would keep the budget closed for good.
    while (solver_.next_follow_up(/*urgent_only=*/true)) continue;
  }
  const auto planned = [&] {
    return round.size() + round.requests.size() * CustomMutator::kMutantsPerRequest;
  };
  // A visit may yield nothing but repeats.
  for (size_t visits = 0; planned() < size && visits < size; ++visits) {
    const EntryId id = corpus_.select(rng_);
    if (id == kNoEntry) break;
    plan_visit(round, id);
  }
  plan_custom_mutants(round);
  plan_survey(round);
  if (round.size() > 0) return round;

  // Every entry so far has failed, or the target takes so few inputs that all were tried.
  for (size_t i = 0; i < size; ++i) {
    Testcase testcase{.input = inputs_.generate(rng_)};
    if (testcase.input.size() > options_.target.max_input_bytes) testcase.input.clear();
    if (!tried_.insert(hash_testcase(testcase))) testcase.entropy = rng_.next();
    round.plain.testcases.push_back(std::move(testcase));
    round.plain.trials.push_back({Activity::generate});
  }
  return round;
}

void Search::plan_first_runs(Round& round, size_t size) {
  const auto add = [&](const Trial& trial, Testcase testcase) {
    tried_.insert(hash_testcase(testcase));
    round.probing.testcases.push_back(std::move(testcase));
    round.probing.trials.push_back(trial);
  };
  for (; next_to_load_ < resumed_entries_ && round.size() < size; ++next_to_load_) {
    add({Activity::load, next_to_load_}, corpus_[next_to_load_].testcase);
  }
  for (; next_seed_ < options_.seeds.size() && round.size() < size; ++next_seed_) {
    add({.activity = Activity::seed, .seed = next_seed_},
        std::move(options_.seeds[next_seed_].testcase));
  }
  for (const EntryId id : std::exchange(wanted_studies_, {})) {
    add({Activity::study, id}, corpus_[id].testcase);
  }
}

void Search::plan_custom_mutants(Round& round) {
  for (auto& [parent, input] : std::exchange(custom_mutants_, {})) {
    offer(batch_for_mutants(round), {Activity::custom, parent},
          with_input(corpus_[parent].testcase, std::move(input)));
  }
}

void Search::plan_follow_ups(Round& round, size_t count) {
  for (const size_t goal = round.size() + count; round.size() < goal;) {
    std::optional<ComparisonSolver::FollowUp> next =
        solver_.next_follow_up(/*urgent_only=*/!may_log());
    if (!next) return;
    offer(round.probing, {Activity::follow_up, next->parent, {}, next->replaced},
          std::move(next->testcase));
  }
}

Search::Study* Search::study_of(EntryId id) {
  const auto found = studies_.find(id);
  return found == studies_.end() ? nullptr : &found->second;
}

Bandit::ArmSet Search::possible_activities(const Entry& entry, const Study* study) const {
  const CustomMutator& custom = options_.custom_mutator;
  const bool as_bytes = options_.model == nullptr && !custom.mutates;
  const size_t size = entry.testcase.input.size();
  const bool has_plans = study != nullptr && study->plans;
  const bool is_untrimmed =
      options_.feedback && !custom.mutates && entry.may_shrink() && entry.owned_features > 0 &&
      entry.failed_cuts < (entry.found_counter ? 6 : 2) * std::bit_width(size / 16);
  Bandit::ArmSet possible = 0;
  const auto allow = [&](Activity activity, bool condition) {
    possible |= Bandit::ArmSet{condition} << static_cast<size_t>(activity);
  };
  allow(Activity::havoc, !custom.mutates);
  allow(Activity::custom, custom.mutates || custom.crosses_over);
  allow(Activity::records, as_bytes && has_records(entry.testcase.input));
  allow(Activity::probe, as_bytes && study != nullptr && options_.feedback && may_log());
  allow(Activity::replace,
        !is_untrimmed && study != nullptr && !study->comparisons.replacements.empty());
  allow(Activity::sweep, as_bytes && entry.sweep_step != SIZE_MAX);
  allow(Activity::trim, is_untrimmed);
  allow(Activity::generate, options_.model != nullptr);
  allow(Activity::schedule, has_plans && study->plans->has_several_tasks());
  allow(Activity::interleave, !pool_.empty());
  allow(Activity::fault, has_plans && !options_.target.faults.empty());
  allow(Activity::entropy, true);
  return possible;
}

void Search::plan_visit(Round& round, EntryId id) {
  current_entry_ = id;
  Entry& entry = corpus_[id];
  Study* study = study_of(id);
  // A replacement whose follow-up was crowded out gets another chance from a new study.
  const bool is_spent = study != nullptr && !study->comparisons.sample.empty() &&
                        study->comparisons.replacements.empty();
  if ((may_log() || entry.has_events) &&
      (study == nullptr ? rng_.one_in(4) : is_spent && rng_.one_in(24))) {
    wanted_studies_.insert(id);
  }
  const Bandit::ArmSet possible = possible_activities(entry, study);
  // Single bits and small steps are what bring a near miss nearer.
  const bool climbs =
      entry.came_nearer && (possible >> static_cast<size_t>(Activity::sweep) & 1) != 0;
  const auto activity = climbs && !rng_.one_in(3)
                            ? Activity::sweep
                            : static_cast<Activity>(activities_.pick(rng_, possible));
  const Trial trial{activity, id};
  if (activity == Activity::interleave) {
    plan_interleavings(round);
  } else if (activity == Activity::trim) {
    entry.failed_cuts += kRunsPerVisit;
    for (Bytes& input : inputs_.reductions(entry.testcase.input, kRunsPerVisit, rng_)) {
      offer(round.plain, trial, with_input(entry.testcase, std::move(input)));
    }
  } else {
    Visit visit{trial, entry, study};
    if (activity <= Activity::probe || activity == Activity::custom) {
      visit.background = background_of(entry, study);
    }
    if (activity == Activity::custom) return plan_request(round, visit);
    if (activity <= Activity::records && entry.boundaries.size() >= kLeastBoundaries &&
        !value_profile_ && !rng_.one_in(4)) {
      return plan_endings(round, visit);
    }
    for (size_t i = 0; i < kRunsPerVisit; ++i) plan_step(round, visit);
  }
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
  for (size_t i = 0; i < count; ++i) {
    if (i % kRunsPerVisit == 0) background.donor = corpus_.pick_donor(rng_).testcase.input;
    Testcase testcase = with_room_to_grow(base);
    trial.recipe = inputs_.mutate_rest(testcase.input, kept, trial.activity == Activity::records,
                                       background, rng_);
    // One run without the prefix would cost the executor its snapshot.
    if (testcase.input.size() < kept ||
        !std::equal(base.input.begin(), base.input.begin() + kept, testcase.input.begin())) {
      continue;
    }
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
      trial.recipe = inputs_.mutate(testcase.input, visit.background, rng_);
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
      if (!apply_sweep_step(testcase.input, entry.focus, inputs_.tokens().dictionary(),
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

void Search::plan_survey(Round& round) {
  for (size_t left = round.size() / 4; left > 0; --left) {
    if (std::optional<Testcase> testcase = survey_.next_fault(options_.target, rng_)) {
      offer(round.plain, {Activity::fault}, std::move(*testcase));
    }
    if (std::optional<Testcase> testcase = survey_.next_switch(rng_)) {
      offer(round.plain, {Activity::interleave}, std::move(*testcase));
    }
  }
}

void Search::offer(Batch& batch, const Trial& trial, Testcase&& testcase) {
  if (testcase.input.size() > options_.target.max_input_bytes) return;
  const bool may_lead_on = batch.options.comparisons && trial.activity == Activity::replace;
  const bool is_repeat = !tried_.insert(hash_testcase(testcase));
  // An earlier chain through this link may have been given up.
  const bool is_urgent = trial.activity == Activity::follow_up && !may_log();
  if (is_repeat && !is_urgent && !(may_lead_on && rng_.one_in(2))) return;
  batch.testcases.push_back(std::move(testcase));
  batch.trials.push_back(trial);
}

}  // namespace reprise
