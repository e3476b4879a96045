#pragma once

#include "fuzzer/search_state.h"

namespace reprise {

inline constexpr size_t kRunsPerVisit = 8;

/// A few runs on one entry.
struct Visit {
  Trial trial;  ///< Its stage and parent are filled in.
  Entry& entry;
  Study* study;  ///< May be null.
};

/// One way of making test cases, with whatever state only it needs.
///
/// To add one, derive from this in a file of its own, and add a line to stages/registry.cc.
class Stage {
 public:
  enum class Varies { input, schedule, faults };

  struct Traits {
    std::string_view name;  ///< In the names of queue entries.
    /// Its weight among the stages that apply to an entry. What it finds moves that fourfold.
    double prior = 0;
    Varies varies = Varies::input;
    bool is_link = false;      ///< A find of its is one link of a chain of comparisons.
    double shrink_reward = 0;  ///< What it earns by making its parent smaller.
    bool is_long = false;      ///< Its runs are too long to keep for less than real progress.
    bool sees_all_runs = false;
  };

  Stage(SearchState& search, Traits traits) : search_(search), traits_(traits) {}
  virtual ~Stage() = default;

  const Traits& traits() const { return traits_; }

  /// Plans runs that belong to no entry, before any is visited. `merit` is how this stage has done
  /// against the average, from 1/4 to 4. Returns whether the round must hold nothing more.
  virtual bool open_round(Round& /*round*/, double /*merit*/) { return false; }

  /// How many runs it wants, for each that visits get, if its runs belong to no entry. Its merit
  /// scales that, and it is then asked for them one by one.
  virtual double appetite() const { return 0; }
  virtual void plan_own_run(Round& /*round*/) {}

  virtual bool applies(const Entry& /*entry*/, const Study* /*study*/) const { return false; }
  /// Whether it takes this visit, whatever its weight. Asked only if it applies.
  virtual bool insists(const Entry& /*entry*/) { return false; }
  /// By default, kRunsPerVisit times `step`.
  virtual void visit(Round& round, const Visit& visit) {
    for (size_t i = 0; i < kRunsPerVisit; ++i) step(round, visit);
  }

  /// `planned` is the size of the round after its visits.
  virtual void close_round(Round& /*round*/, size_t /*planned*/) {}

  /// Gets each of its own runs, or with `sees_all_runs` every run, before the corpus does.
  virtual void observe(const Trial& /*trial*/, const Testcase& /*testcase*/,
                       const Outcome& /*outcome*/) {}
  /// Gets a run of its own that logged comparisons and was not kept.
  virtual void follow_comparisons(const Trial& /*trial*/, const Testcase& /*testcase*/,
                                  const Outcome& /*outcome*/) {}

  size_t arm = 0;  ///< Its place among the stages.

 protected:
  virtual void step(Round& /*round*/, const Visit& /*visit*/) {}

  SearchState& search_;

 private:
  Traits traits_;
};

using Stages = std::vector<std::unique_ptr<Stage>>;

/// Every stage, in the order in which they plan. The first makes inputs from nothing.
Stages make_stages(SearchState& search);

/// For the stages whose runs log comparisons: mends or extends such a run in later rounds.
void suggest_follow_ups(SearchState& search, const Trial& trial, const Testcase& testcase,
                        const Outcome& outcome);

}  // namespace reprise
