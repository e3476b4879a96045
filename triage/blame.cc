#include "triage/blame.h"

#include <algorithm>
#include <set>

#include "agents/abi/monitor.h"
#include "base/text.h"

namespace reprise {
namespace {

/// On the stack of a check that looks at the whole state, and not at one reply.
constexpr std::string_view kStateCheckFunction = "check_invariants";
constexpr std::string_view kRaceMark = " & ";

/// Where the line that was being played starts.
size_t start_of_last_line(const Outcome& outcome) {
  return outcome.boundaries.empty() ? 0 : outcome.boundaries.back();
}

std::set<std::string_view> racing_operations(std::string_view cause) {
  std::set<std::string_view> names;
  if (!contains(cause, kRaceMark)) return names;
  for (const std::string_view name : split_text(cause, '&')) names.insert(trimmed(name));
  return names;
}

class Blamer {
 public:
  Blamer(const Testcase& testcase, const Outcome& outcome, const BlameHooks& hooks)
      : hooks_(hooks),
        diagnosis_(hooks.diagnose(outcome)),
        best_{.testcase = testcase, .outcome = outcome},
        script_(parse_script(text_of(testcase.input))) {}

  Blame run() && {
    Testcase plain{best_.testcase.input};
    if (!best_.testcase.is_only_input() && !keep(plain) && !best_.testcase.faults.empty()) {
      plain = best_.testcase;
      plain.faults.clear();
      if (!keep(plain)) return conclude("a fault");
    }
    Script in_turn = script_;
    for (ScriptLine& line : in_turn) line.overlaps = false;
    if (std::ranges::any_of(script_, &ScriptLine::overlaps)) keep_script(in_turn);
    cut_ending();
    if (script_.empty()) return conclude("the start");
    if (name_cause(script_.size() - 1); hooks_.is_known(best_.cause)) return std::move(best_);

    // A switch stands at the Nth arrival at a site, which an earlier line's removal would move.
    if (best_.testcase.schedule == Schedule{}) remove_lines();
    name_cause(script_.size() - (script_.size() > 1 && last_only_observes() ? 2 : 1));
    return std::move(best_);
  }

 private:
  Blame conclude(std::string cause) {
    best_.cause = std::move(cause);
    return std::move(best_);
  }

  void note_innocent(const Outcome& outcome) {
    for (const Feature feature : outcome.features) innocent_counters_.insert(feature / 8);
  }

  bool keep(const Testcase& candidate) {
    Outcome outcome = hooks_.executor.run(candidate);
    if (!outcome.is_finding() || hooks_.diagnose(outcome).signature != diagnosis_.signature) {
      note_innocent(outcome);
      return false;
    }
    best_.testcase = candidate;
    best_.outcome = std::move(outcome);
    return true;
  }

  Testcase with_script(const Script& script) const {
    Testcase testcase = best_.testcase;
    testcase.input = to_bytes(write_script(script));
    testcase.shared_prefix = 0;
    return testcase;
  }

  bool keep_script(const Script& script) {
    if (!keep(with_script(script))) return false;
    script_ = script;
    return true;
  }

  bool keep_without(size_t first, size_t count) {
    Script fewer = script_;
    fewer.erase(fewer.begin() + first, fewer.begin() + first + count);
    return keep_script(fewer);
  }

  /// Leaves the shortest start of the script that fails.
  void cut_ending() {
    const std::string_view text = text_of(best_.testcase.input);
    const size_t start = start_of_last_line(best_.outcome);
    if (start > 0 && start < text.size() &&
        best_.outcome.boundaries.size() < REPRISE_MAX_BOUNDARIES) {
      script_ = parse_script(text.substr(0, text.find('\n', start)));
      return;
    }
    for (size_t passing = 0; passing + 1 < script_.size();) {
      const size_t count = (passing + script_.size()) / 2;
      if (!keep_without(count, script_.size() - count)) passing = count;
    }
  }

  /// Leaves a script in which each line but the last is needed.
  void remove_lines() {
    if (with_script(script_) != best_.testcase) keep_script(script_);
    for (size_t piece = script_.size() - 1; piece > 0;) {
      const size_t size = script_.size();
      for (size_t end = size - 1; end >= piece; end -= piece) keep_without(end - piece, piece);
      if (piece > 1 || script_.size() == size) piece /= 2;
    }
  }

  bool last_only_observes() {
    const auto checks_state = [](const Frame& frame) {
      return contains(frame.function, kStateCheckFunction);
    };
    if (std::ranges::any_of(diagnosis_.stack, checks_state)) return false;
    note_innocent(hooks_.executor.run(with_script({script_.begin(), script_.end() - 1})));
    return std::ranges::all_of(best_.outcome.features, [&](Feature feature) {
      return innocent_counters_.contains(feature / 8);
    });
  }

  /// The fixed words that its pattern starts with.
  std::string operation_of(const ScriptLine& line) const {
    std::string name = line.words[0];
    const ScriptLine* pattern = hooks_.grammar.pattern_of(line);
    for (size_t i = 1; pattern != nullptr && i < line.words.size(); ++i) {
      if (hooks_.grammar.choice(pattern->words[i]) != nullptr) break;
      name += ' ' + line.words[i];
    }
    return name;
  }

  /// Blames the last lines that overlap or, if none do, the line at `index`.
  void name_cause(size_t index) {
    size_t last = script_.size() - 1;
    while (last > 0 && !script_[last - 1].overlaps) --last;
    if (last == 0) {
      best_.cause = operation_of(script_[index]);
      best_.line = write_script({{script_[index].words}});
      return;
    }
    size_t first = last;
    std::set<std::string> names = {operation_of(script_[last])};
    while (first > 0 && script_[first - 1].overlaps) names.insert(operation_of(script_[--first]));
    best_.cause = *names.begin();
    if (names.size() > 1) names.erase(names.begin());
    for (const std::string& name : names) best_.cause.append(kRaceMark).append(name);
    best_.line = write_script({script_[first]});
  }

  const BlameHooks& hooks_;
  const Diagnosis diagnosis_;
  Blame best_;
  Script script_;                        ///< That of `best_`, but for lines that were never played.
  std::set<Feature> innocent_counters_;  ///< Those of the runs that did not fail in this way.
};

}  // namespace

Blame blame_script(const Testcase& testcase, const Outcome& outcome, const BlameHooks& hooks) {
  return Blamer(testcase, outcome, hooks).run();
}

bool is_same_cause(std::string_view one, std::string_view other) {
  const std::set<std::string_view> racing = racing_operations(one);
  return one == other || std::ranges::any_of(racing_operations(other), [&](std::string_view name) {
           return racing.contains(name);
         });
}

std::string line_under_way(const Testcase& testcase, const Outcome& outcome) {
  const std::string_view text = text_of(testcase.input);
  return std::string(
      text_before(text.substr(std::min(start_of_last_line(outcome), text.size())), "\n"));
}

}  // namespace reprise
