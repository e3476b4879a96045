#pragma once

#include "fuzzer/corpus/output_folder.h"
#include "fuzzer/stages/stage.h"
#include "fuzzer/statistics.h"

namespace reprise {

/// Judges whether a run is new, makes an entry of it if so, and keeps the queue's files.
class Admission {
 public:
  struct Run {
    const Trial& trial;
    const Testcase& testcase;
    const Outcome& outcome;
    const Coverage::Tally& tally;
    bool has_comparisons;
  };

  /// Fills the corpus from the queue in `folder`, and drops the seeds that are in it. Both
  /// arguments outlive this object.
  Admission(SearchState& search, const OutputFolder& folder);

  /// For a seed, or an entry that ran again.
  void take_entry(const Run& run);
  /// Returns what the run earns the stage and the edits that made it.
  double take_mutant(const Run& run);

  /// Brings the queue's files up to date. An entry that reaches new code is written at once; other
  /// entries and all trimming wait for this, as most entries shrink several times while young.
  void save_queue();

  void report(Statistics& statistics) const;

 private:
  bool is_worth_keeping(const Run& run) const;
  double take_known_run(const Run& run);
  void admit_find(const Run& run);
  EntryId admit(Entry entry, std::string_view origin);
  void credit_blocks(Entry& entry, const Outcome& outcome);
  void note_entry(const Entry& entry);
  bool shrink(EntryId id, const Testcase& smaller, const Outcome& outcome);
  void study(EntryId id, const Testcase& testcase, const Outcome& outcome);

  SearchState& search_;
  Corpus& corpus_;
  const OutputFolder& folder_;
  std::set<EntryId> unsaved_;
  uint64_t next_file_number_ = 0;

  size_t found_entries_ = 0;
  size_t rejected_entries_ = 0;
  size_t blocks_from_seeds_ = 0;
  size_t reruns_ = 0;
  size_t variable_reruns_ = 0;
};

}  // namespace reprise
