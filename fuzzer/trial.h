#pragma once

#include "fuzzer/feedback/coverage.h"
#include "fuzzer/mutators/edit_traits.h"
#include "fuzzer/mutators/havoc.h"
#include "model/executor.h"

namespace reprise {

/// How a test case came about.
enum class Activity {
  // These share the runs, by how well each does.
  havoc,
  records,    ///< Havoc with whole lines only.
  probe,      ///< Havoc with comparisons logged, so that follow-ups can mend or extend it.
  replace,    ///< An operand of one of the parent's comparisons.
  follow_up,  ///< The same, on top of a probe or another replacement.
  sweep,
  trim,
  generate,
  schedule,    ///< A new schedule for an entry.
  interleave,  ///< A new schedule for a member of the SchedulePool.
  fault,
  entropy,
  custom,  ///< A mutant from the harness's own mutator.
  // These come first whenever there are any.
  seed,     ///< A file that is no entry yet.
  load,     ///< An entry from an earlier campaign.
  study,    ///< An entry again, for its comparisons and events.
  request,  ///< No input, but a request to the harness's own mutator.
};

/// What to know about a test case when its outcome comes back.
struct Trial {
  Activity activity = Activity::havoc;
  EntryId parent = kNoEntry;
  Havoc::Recipe recipe;
  Extent replaced;
  size_t seed = 0;  ///< For Activity::seed: which one.
  EditTraits edit;

  bool is_mutation() const { return activity < Activity::seed; }
};

/// `plan`'s schedule, faults and entropy with another input.
inline Testcase with_input(const Testcase& plan, Bytes input) {
  return {std::move(input), plan.schedule, plan.faults, plan.entropy};
}

/// Test cases for one call of the executor.
struct Batch {
  RunOptions options;
  std::vector<Testcase> testcases;
  std::vector<Trial> trials;

  size_t size() const { return trials.size(); }
};

/// All that is planned before any of it runs.
struct Round {
  Batch probing{{.comparisons = true}};
  Batch plain;
  Batch requests{{.mutate = true}};

  /// In the order in which they run.
  std::array<Batch*, 3> batches() { return {&probing, &plain, &requests}; }
  size_t size() const { return probing.size() + plain.size() + requests.size(); }
};

}  // namespace reprise
