#include "fuzzer/admission.h"

#include <fmt/core.h>

#include <charconv>

namespace reprise {
namespace {

constexpr ptrdiff_t kMaxSweptWords = 12;

// What a new interleaving is worth to the stage that made it.
constexpr double kHandoverReward = 0.1;
constexpr double kSequenceReward = 0.01;

// What a find earns from the logging budget.
constexpr size_t kLogsForNewCode = 6;
constexpr size_t kLogsForFollowUpFind = 32;

/// Short, and safe in a file name and on a terminal.
std::string plain_name(std::string name) {
  name.resize(std::min<size_t>(name.size(), 100));
  for (char& c : name) c = c <= ' ' || c > '~' || c == ',' ? '_' : c;
  return name;
}

/// The number in a name that starts "id:NUMBER", plus one; else 0.
uint64_t file_number_after(std::string_view name) {
  uint64_t number = 0;
  if (!name.starts_with("id:")) return 0;
  std::from_chars(name.data() + 3, name.data() + name.size(), number);
  return number + 1;
}

/// A stored test case may come from a time when the target allowed more.
void fit_to_target(Testcase& testcase, const TargetSettings& target) {
  if (testcase.input.size() > target.max_input_bytes) testcase.input.resize(target.max_input_bytes);
  std::erase_if(testcase.faults, [&](const Fault& fault) {
    return std::ranges::find(target.faults, fault.kind) == target.faults.end();
  });
}

}  // namespace

Admission::Admission(SearchState& search, const OutputFolder& folder)
    : search_(search), corpus_(search.corpus), folder_(folder) {
  SearchOptions& options = search_.options;
  std::set<uint64_t> resumed;
  for (auto& [name, testcase] : folder_.load_queue()) {
    next_file_number_ = std::max(next_file_number_, file_number_after(name));
    fit_to_target(testcase, options.target);
    resumed.insert(hash_testcase(testcase));
    const bool is_seed = name.find(",op:") == std::string::npos;
    found_entries_ += !is_seed;
    corpus_.add({std::move(name), std::move(testcase), is_seed});
  }
  for (NamedTestcase& seed : options.seeds) fit_to_target(seed.testcase, options.target);
  std::erase_if(options.seeds, [&](const NamedTestcase& seed) {
    return resumed.contains(hash_testcase(seed.testcase));
  });
}

void Admission::take_entry(const Run& run) {
  const auto& [trial, testcase, outcome, tally, has_comparisons] = run;
  EntryId id = trial.parent;
  if (search_.is_seed(trial)) blocks_from_seeds_ += tally.new_blocks;
  if (outcome.verdict != Verdict::ok) return;
  if (trial.purpose == Purpose::study) {
    if (testcase == corpus_[id].testcase) {
      ++reruns_;
      variable_reruns_ += outcome.digest != corpus_[id].digest;
    }
  } else {
    if (trial.purpose == Purpose::seed) {
      if (outcome.is_rejected && corpus_.size() > rejected_entries_) return;
      id = admit({.testcase = testcase, .is_seed = true, .is_rejected = outcome.is_rejected},
                 "orig:" + plain_name(search_.options.seeds[trial.tag].name));
    }
    corpus_.measure(id, outcome);
    search_.logging.grant(kLogsForNewCode);
  }
  if (tally.new_in) corpus_.enrol(id, *tally.new_in);
  if (trial.purpose != Purpose::study) note_entry(corpus_[id]);
  credit_blocks(corpus_[id], outcome);
  study(id, testcase, outcome);
}

bool Admission::is_worth_keeping(const Run& run) const {
  if (!search_.options.feedback || !run.tally.new_in) return false;
  const DomainId domain = *run.tally.new_in;
  const bool is_progress = corpus_.coverage().traits(domain).is_progress;
  return (is_progress || !run.trial.stage->traits().is_long) && corpus_.has_room_in(domain);
}

double Admission::take_mutant(const Run& run) {
  if (run.outcome.verdict != Verdict::ok) return 0;
  // Without any entry there would be nothing to mutate.
  const bool is_needed = run.trial.parent == kNoEntry && search_.studies.empty();
  if (!is_needed && !is_worth_keeping(run))
    return search_.options.feedback ? take_known_run(run) : 0;
  admit_find(run);
  return run.tally.reward;
}

/// Its coverage is old, but its interleaving, its comparisons or its size may be of use.
double Admission::take_known_run(const Run& run) {
  const auto& [trial, testcase, outcome, tally, has_comparisons] = run;
  const bool changes_plan = trial.stage->traits().varies != Stage::Varies::input;
  const Interleavings::Novelty novelty = search_.interleavings.add_run(outcome.events);
  // Almost any change to the input makes a new sequence, so that says nothing.
  if (novelty.handovers > 0 || (novelty.sequences > 0 && changes_plan)) {
    search_.pool.add({testcase, EventMap(outcome, search_.place_attempts, search_.rng)}, novelty);
  }
  if (changes_plan) {
    if (novelty.handovers > 0) return kHandoverReward;
    return novelty.sequences > 0 ? kSequenceReward : 0;
  }
  if (has_comparisons) trial.stage->follow_comparisons(trial, testcase, outcome);
  const uint32_t owned = trial.parent == kNoEntry ? 0 : corpus_[trial.parent].owned_features;
  const bool shrunk =
      owned > 0 && tally.owned_by_parent == owned && shrink(trial.parent, testcase, outcome);
  return shrunk ? trial.stage->traits().shrink_reward : 0;
}

void Admission::admit_find(const Run& run) {
  const auto& [trial, testcase, outcome, tally, has_comparisons] = run;
  Entry entry{.testcase = testcase, .is_rejected = outcome.is_rejected, .domain = tally.new_in};
  std::string origin = fmt::format("op:{}", trial.stage->traits().name);
  if (trial.parent != kNoEntry) {
    const Entry& parent = corpus_[trial.parent];
    entry.parent = trial.parent;
    entry.depth = parent.depth + 1;
    entry.focus =
        std::ranges::mismatch(testcase.input, parent.testcase.input).in1 - testcase.input.begin();
    if (parent.name.starts_with("id:")) {
      origin = fmt::format("src:{},{}", parent.name.substr(3, parent.name.find(',') - 3), origin);
    }
  }
  // A list of known faults, at the top, is where most inputs first differ.
  if ((trial.parent == kNoEntry || !search_.known_faults.empty()) &&
      !outcome.new_block_offsets.empty()) {
    entry.focus = outcome.new_block_offsets.back();
  }
  credit_blocks(entry, outcome);
  const EntryId id = admit(std::move(entry), origin);
  const Entry& found = corpus_[id];
  found_entries_ += !found.is_rejected;
  corpus_.measure(id, outcome);
  note_entry(found);
  // One more turn of a loop that compares a word shows only as a hit count, and the chain goes on.
  const bool is_link = trial.stage->traits().is_link;
  const bool is_progress = corpus_.is_progress(found);
  if (is_progress || is_link) {
    search_.logging.grant(is_progress && is_link ? kLogsForFollowUpFind : kLogsForNewCode);
  }
  // Uninstrumented code logs no comparisons, so a second run would only show those of a harness
  // that drives it, or that it repeats.
  const Study* parents = search_.studies.of(trial.parent);
  const bool logs_none = (search_.fuzzes_service() && tally.new_blocks > 0) ||
                         (search_.options.watches_programs && parents != nullptr &&
                          parents->comparisons.sample.empty());
  if (!is_progress && !is_link && !found.has_events && found.parent != kNoEntry) {
    corpus_.make_selectable(id);
  } else if (has_comparisons || !search_.options.target.takes_input() ||
             (logs_none && !search_.rng.one_in(16))) {
    study(id, found.testcase, outcome);
  } else {
    search_.studies.want(id);
  }
}

EntryId Admission::admit(Entry entry, std::string_view origin) {
  if (entry.is_rejected) {
    ++rejected_entries_;
    return corpus_.add(std::move(entry));
  }
  entry.name = fmt::format("id:{:06},{}", next_file_number_++, origin);
  if (corpus_.is_progress(entry)) {
    folder_.save(entry.name, entry.testcase);
  } else {
    unsaved_.insert(corpus_.size());
  }
  return corpus_.add(std::move(entry));
}

void Admission::credit_blocks(Entry& entry, const Outcome& outcome) {
  entry.new_blocks += outcome.new_blocks.size();
  const bool has_model = search_.options.model != nullptr;
  for (Bytes& word : search_.words_of(outcome.new_blocks)) {
    if (!has_model || search_.inputs.learn_keyword(word)) entry.words.push_back(std::move(word));
  }
  // The comparison that stopped the input is among the last that it reached.
  if (!has_model && std::ssize(entry.words) > kMaxSweptWords)
    entry.words.erase(entry.words.begin(), entry.words.end() - kMaxSweptWords);
}

void Admission::note_entry(const Entry& entry) {
  const Bytes& input = entry.testcase.input;
  search_.inputs.note_entry(input.size());
  if (entry.is_seed && has_records(input)) {
    learn_records(input, std::nullopt, search_.inputs.tokens(), search_.rng);
  } else if (corpus_.traits_of(entry).is_progress) {
    learn_records(input, entry.focus, search_.inputs.tokens(), search_.rng);
  }
}

bool Admission::shrink(EntryId id, const Testcase& smaller, const Outcome& outcome) {
  Entry& entry = corpus_[id];
  const Bytes& old_input = entry.testcase.input;
  const size_t size = smaller.input.size();
  if (!corpus_.may_shrink(entry) || size >= old_input.size()) return false;
  if (Corpus::cost_ns(outcome.busy_ns) > Corpus::cost_ns(entry.busy_ns) * 5 / 4) return false;

  const size_t removed = old_input.size() - size;
  const size_t cut = std::ranges::mismatch(smaller.input, old_input).in1 - smaller.input.begin();
  if (entry.focus > cut) entry.focus -= std::min(removed, entry.focus - cut);
  if (removed >= size / 8) entry.failed_cuts = 0;
  entry.testcase = smaller;
  unsaved_.insert(id);
  corpus_.measure(id, outcome);
  const Study* study = search_.studies.of(id);
  if (study != nullptr && (search_.may_log() || entry.has_events) &&
      size < study->testcase.input.size() * 3 / 4)
    search_.studies.want(id);
  return true;
}

void Admission::study(EntryId id, const Testcase& testcase, const Outcome& outcome) {
  Rng& rng = search_.rng;
  Study study{testcase};
  if (search_.options.feedback) {
    study.comparisons =
        search_.solver.study(testcase.input, corpus_[id].focus, outcome.comparisons, rng);
    // The first look at new code is never held against the budget.
    if (corpus_[id].selectable) search_.logging.add_study(study.comparisons.sample.size());
    search_.inputs.tokens().learn(study.comparisons.sample, testcase.input, rng);
    if (!search_.mutates_bytes()) study.comparisons.replacements = {};
  }
  if (!outcome.events.empty())
    study.plans.emplace(testcase, EventMap(outcome, search_.place_attempts, rng));
  const Interleavings::Novelty novelty = search_.interleavings.add_run(outcome.events);
  if (search_.options.feedback && novelty.handovers > 0) search_.pool.add(*study.plans, novelty);
  search_.studies.keep(id, std::move(study));
  corpus_.make_selectable(id);
}

void Admission::save_queue() {
  for (const EntryId id : unsaved_) folder_.save(corpus_[id].name, corpus_[id].testcase);
  unsaved_.clear();
}

void Admission::report(Statistics& statistics) const {
  statistics.entries = corpus_.size() - rejected_entries_;
  statistics.found_entries = found_entries_;
  statistics.blocks_from_seeds = blocks_from_seeds_;
  statistics.reruns = reruns_;
  statistics.variable_reruns = variable_reruns_;
}

}  // namespace reprise
