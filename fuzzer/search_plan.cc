#include <bit>
#include <charconv>

#include "fuzzer/mutators/sweep.h"
#include "fuzzer/search.h"

namespace reprise {
namespace {

constexpr size_t kRunsPerVisit = 8;
/// Short rounds act on a find sooner; long ones spend less on round trips to the executor.
constexpr size_t kMinRoundRuns = 16;
constexpr size_t kMaxRoundRuns = 96;
/// A run that logs more comparisons than this is noticeably slower.
constexpr size_t kCheapComparisons = 128;

std::vector<double> activity_priors() {
  std::vector<double> priors(static_cast<size_t>(Activity::seed));
  const auto set = [&](Activity activity, double prior) {
    priors[static_cast<size_t>(activity)] = prior;
  };
  set(Activity::havoc, 8);
  set(Activity::records, 10);
  set(Activity::probe, 1);
  set(Activity::replace, 10);
  set(Activity::sweep, 0.6);
  set(Activity::trim, 16);
  set(Activity::generate, 0.3);
  set(Activity::schedule, 5);
  set(Activity::interleave, 9);
  set(Activity::fault, 6);
  set(Activity::entropy, 0.1);
  return priors;
}

/// The number in a name that starts "id:NUMBER", plus one; else 0.
uint64_t file_number_after(std::string_view name) {
  uint64_t number = 0;
  if (!name.starts_with("id:")) return 0;
  std::from_chars(name.data() + 3, name.data() + name.size(), number);
  return number + 1;
}

/// Follow-ups look first at what comes after it.
Extent last_shared_byte(ByteView first, ByteView second) {
  const size_t shared = std::ranges::mismatch(first, second).in1 - first.begin();
  return shared == 0 ? Extent{} : Extent{shared - 1, 1};
}

/// A stored test case may come from a time when the target allowed more.
void fit_to_target(Testcase& testcase, const TargetSettings& target) {
  if (testcase.input.size() > target.max_input_bytes) testcase.input.resize(target.max_input_bytes);
  std::erase_if(testcase.faults, [&](const Fault& fault) {
    return std::ranges::find(target.faults, fault.kind) == target.faults.end();
  });
}

}  // namespace

Search::Search(SearchOptions options, const OutputFolder& folder)
    : options_(std::move(options)),
      folder_(folder),
      rng_(options_.random_seed),
      corpus_(!options_.feedback),
      inputs_(options_.model, std::move(options_.dictionary), options_.target.max_input_bytes),
      activities_(activity_priors()) {
  if (options_.target.fault_files.empty()) {
    std::erase(options_.target.faults, REPRISE_TRUNCATE_FILE);
    std::erase(options_.target.faults, REPRISE_CORRUPT_FILE);
  }
  resume();
  if (corpus_.size() > 0 || !options_.seeds.empty()) return;
  if (options_.model == nullptr) options_.seeds.push_back({"empty", {}});
  for (int i = 0; i < (options_.model == nullptr ? 1 : 8); ++i) {
    Bytes input = inputs_.generate(rng_);
    if (input.size() <= options_.target.max_input_bytes) {
      options_.seeds.push_back({"generated", {std::move(input)}});
    }
  }
}

void Search::resume() {
  std::set<uint64_t> resumed;
  for (auto& [name, testcase] : folder_.load_queue()) {
    next_file_number_ = std::max(next_file_number_, file_number_after(name));
    fit_to_target(testcase, options_.target);
    resumed.insert(hash_testcase(testcase));
    const bool is_seed = name.find(",op:") == std::string::npos;
    found_entries_ += !is_seed;
    corpus_.add({std::move(name), std::move(testcase), is_seed});
  }
  resumed_entries_ = corpus_.size();
  for (NamedTestcase& seed : options_.seeds) fit_to_target(seed.testcase, options_.target);
  std::erase_if(options_.seeds, [&](const NamedTestcase& seed) {
    return resumed.contains(hash_testcase(seed.testcase));
  });
}

Round Search::plan() {
  const size_t size = std::clamp<size_t>(runs_ / 128, kMinRoundRuns, kMaxRoundRuns);
  Round round;
  plan_first_runs(round, size);
  corpus_.reweigh(runs_);
  const double follow_up_merit = activities_.merit(static_cast<size_t>(Activity::follow_up));
  plan_follow_ups(round, static_cast<size_t>(size * std::min(follow_up_merit / 6, 0.5)) + 3);
  // A visit may yield nothing but repeats.
  for (size_t visits = 0; round.size() < size && visits < size; ++visits) {
    const EntryId id = corpus_.select(rng_);
    if (id == kNoEntry) break;
    plan_visit(round, id);
  }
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

void Search::plan_follow_ups(Round& round, size_t count) {
  for (const size_t goal = round.size() + count; round.size() < goal;) {
    std::optional<ComparisonSolver::FollowUp> next = solver_.next_follow_up();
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
  const bool as_bytes = options_.model == nullptr;
  const size_t size = entry.testcase.input.size();
  const bool has_plans = study != nullptr && study->plans;
  const bool is_untrimmed =
      options_.feedback && !entry.is_seed && !entry.found_block && entry.owned_features > 0 &&
      entry.failed_cuts < (entry.found_counter ? 6 : 2) * std::bit_width(size / 16);
  Bandit::ArmSet possible = 0;
  const auto allow = [&](Activity activity, bool condition) {
    possible |= Bandit::ArmSet{condition} << static_cast<size_t>(activity);
  };
  allow(Activity::havoc, true);
  allow(Activity::records, as_bytes && has_records(entry.testcase.input));
  allow(Activity::probe, as_bytes && study != nullptr && options_.feedback);
  allow(Activity::replace,
        !is_untrimmed && study != nullptr && !study->comparisons.replacements.empty());
  allow(Activity::sweep, as_bytes && entry.sweep_step != SIZE_MAX);
  allow(Activity::trim, is_untrimmed);
  allow(Activity::generate, !as_bytes);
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
  if (study == nullptr ? rng_.one_in(4) : is_spent && rng_.one_in(24)) wanted_studies_.insert(id);
  const auto activity =
      static_cast<Activity>(activities_.pick(rng_, possible_activities(entry, study)));
  const Trial trial{activity, id};
  if (activity == Activity::interleave) {
    plan_interleavings(round);
  } else if (activity == Activity::trim) {
    entry.failed_cuts += kRunsPerVisit;
    for (Bytes& input : inputs_.reductions(entry.testcase.input, kRunsPerVisit, rng_)) {
      const Testcase& base = entry.testcase;
      offer(round.plain, trial, {std::move(input), base.schedule, base.faults, base.entropy});
    }
  } else {
    for (size_t i = 0; i < kRunsPerVisit; ++i) plan_step(round, trial, study);
  }
}

void Search::plan_step(Round& round, Trial trial, Study* study) {
  Entry& entry = corpus_[trial.parent];
  Batch* batch = &round.plain;
  Testcase testcase;
  switch (trial.activity) {
    case Activity::probe:
      batch = &round.probing;
      [[fallthrough]];
    case Activity::havoc: {
      testcase = entry.testcase;
      InputMutator::Background background{
          {}, corpus_.pick_donor(rng_).testcase.input, entry.focus, entry.words};
      if (study != nullptr) background.comparisons = study->comparisons.sample;
      trial.recipe = inputs_.mutate(testcase.input, background, rng_);
      if (trial.activity == Activity::probe)
        trial.replaced = last_shared_byte(testcase.input, entry.testcase.input);
      break;
    }
    case Activity::records:
      testcase = entry.testcase;
      inputs_.mutate_records(testcase.input,
                             {{}, corpus_.pick_donor(rng_).testcase.input, entry.focus}, rng_);
      break;
    case Activity::replace:
      if (study->comparisons.replacements.empty()) return;
      testcase = study->testcase;
      trial.replaced = solver_.replace_next(study->comparisons, testcase.input, rng_);
      if (study->comparisons.hashes.size() <= kCheapComparisons || rng_.one_in(8)) {
        batch = &round.probing;
      }
      break;
    case Activity::sweep:
      if (entry.sweep_step == SIZE_MAX) return;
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
    if (rng_.one_in(8)) {
      inputs_.mutate(testcase.input, {{}, corpus_.pick_donor(rng_).testcase.input}, rng_);
    }
    offer(round.plain, {Activity::interleave}, std::move(testcase));
  }
}

void Search::offer(Batch& batch, const Trial& trial, Testcase testcase) {
  if (testcase.input.size() > options_.target.max_input_bytes) return;
  const bool may_lead_on = batch.options.comparisons && trial.activity == Activity::replace;
  const bool is_repeat = !tried_.insert(hash_testcase(testcase));
  if (is_repeat && !(may_lead_on && rng_.one_in(2))) return;
  batch.testcases.push_back(std::move(testcase));
  batch.trials.push_back(trial);
}

}  // namespace reprise
