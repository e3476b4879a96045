#pragma once

#include <map>

#include "base/rng.h"
#include "fuzzer/feedback/coverage.h"
#include "fuzzer/feedback/sketches.h"
#include "fuzzer/mutators/operands.h"
#include "model/testcase.h"

namespace reprise {

/// What the comparisons in one entry's run suggest.
struct ComparisonNotes {
  size_t count = 0;
  HashFilter hashes;                      ///< Of them all.
  std::vector<Comparison> sample;         ///< The least tried, for random edits to draw on.
  std::vector<Replacement> replacements;  ///< Still to try, the most promising last.
};

/// Input-to-state replacement: puts what the target compares with where it looked in the input.
///
/// One replacement often shows no new coverage by itself: it passes one turn of a loop, or spoils a
/// checksum. So the comparisons of such a run suggest *follow-ups*, which build on it.
class ComparisonSolver {
 public:
  struct FollowUp {
    Testcase testcase;
    EntryId parent = kNoEntry;
    Extent replaced;
    uint64_t wanted = 0;
    bool follows_another = false;  ///< For a finished run: it was itself a follow-up.
  };

  ComparisonNotes study(ByteView input, size_t focus, std::span<const Comparison> comparisons,
                        Rng& rng);

  /// Applies and removes the next of `notes.replacements`, and returns where its bytes now are.
  Extent replace_next(ComparisonNotes& notes, Bytes& input, Rng& rng);

  /// `run` reached nothing new and made `comparisons`. `notes` are its parent's.
  void suggest_follow_ups(const FollowUp& run, std::span<const Comparison> comparisons,
                          const ComparisonNotes& notes, Rng& rng);

  /// An urgent one goes on with a word that the target was reading, or brings in a fresh value.
  std::optional<FollowUp> next_follow_up(bool urgent_only);

 private:
  /// Lower for a value that was seldom put in an input.
  uint32_t staleness(const Comparison& comparison) const;
  uint32_t rank(const Replacement& replacement) const;
  void enqueue(const FollowUp& run, const Replacement& replacement, uint32_t rank);

  AttemptCounts attempts_;
  std::vector<Replacement> found_;                ///< Kept between calls only for its memory.
  std::multimap<uint32_t, FollowUp> follow_ups_;  ///< By rank; the newest first among equals.
};

}  // namespace reprise
