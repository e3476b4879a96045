#include "fuzzer/mutators/comparison_solver.h"

#include "fuzzer/feedback/index_ranking.h"
#include "fuzzer/mutators/blended_operands.h"
#include "fuzzer/mutators/length_field.h"

namespace reprise {
namespace {

constexpr size_t kMaxStudiedComparisons = 128;
constexpr size_t kMaxReplacements = 192;
constexpr size_t kMaxFollowedComparisons = 12;
constexpr size_t kFollowUpsPerRun = 3;
constexpr size_t kMaxFollowUps = 128;
constexpr uint32_t kLastUrgentRank = 2;
/// The last few comparisons of a run are likely to be what ended it.
constexpr size_t kFinalComparisons = 3;

/// Added to the rank of a comparison that the parent made too, and so was tried on the parent.
constexpr uint32_t kFamiliarPenalty = 4;
/// Of a long log, only about this many such comparisons are looked at.
constexpr size_t kMaxFamiliar = 32;

/// Each comparison costs a few passes over the input, so a long input gets fewer.
size_t affordable_comparisons(ByteView input, size_t most) {
  return std::clamp<size_t>(most * 4096 / (input.size() + 1), 4, most);
}

/// Shows what the target would compare the next bytes with, if there were any.
Replacement padding_for(ByteView input, Rng& rng) {
  return {.old = {input.size(), 0}, .padding = 8, .doubt = 3, .wanted = rng.next()};
}

/// Where a replacement put its bytes. Padding counts as following on from the byte before it.
Extent extent_after(const Replacement& replacement) {
  if (replacement.padding > 0 && replacement.old.start > 0) return {replacement.old.start - 1, 1};
  return {replacement.old.start, replacement.bytes.size()};
}

}  // namespace

uint32_t ComparisonSolver::staleness(const Comparison& comparison) const {
  const Operands operands(comparison);
  const uint32_t left = attempts_.staleness(operands.left.hash());
  if (comparison.kind == REPRISE_COMPARE_CONSTANT) return left;
  // Most comparisons of two variables are of counters and pointers.
  return std::max(left, attempts_.staleness(operands.right.hash())) +
         (comparison.kind == REPRISE_COMPARE_INTEGERS ? 2 : 0);
}

uint32_t ComparisonSolver::rank(const Replacement& replacement) const {
  // In a small target every useful value is soon stale, and must still beat fresh junk.
  return replacement.doubt + (std::min(attempts_.staleness(replacement.wanted), 7U) + 1) / 2;
}

ComparisonNotes ComparisonSolver::study(ByteView input, size_t focus,
                                        std::span<const Comparison> comparisons, Rng& rng) {
  ComparisonNotes notes{.count = comparisons.size(), .hashes = HashFilter(comparisons.size())};
  KeyNumbers numbers(comparisons.size());
  IndexRanking by_staleness(comparisons.size());
  for (size_t i = 0, distinct = 0; i < comparisons.size(); ++i) {
    const Operands operands(comparisons[i]);
    const uint64_t hash = operands.hash();
    if (numbers.number(hash) < distinct) continue;
    ++distinct;
    notes.hashes.add(hash);
    if (!operands.are_equal()) by_staleness.add(i, staleness(comparisons[i]), rng);
  }

  std::vector<Replacement>& found = found_;
  found.clear();
  for (const uint32_t i :
       by_staleness.best(affordable_comparisons(input, kMaxStudiedComparisons))) {
    notes.sample.push_back(comparisons[i]);
    size_t next = found.size();
    find_replacements(comparisons[i], {input, focus, OperandSearch::kMostMatches}, found);
    if (i + kFinalComparisons >= comparisons.size()) continue;
    for (; next < found.size(); ++next) found[next].doubt += 2;
  }
  // That takes a run for each guess at the place, so only what ended the run is worth it.
  for (size_t back = 1; back <= std::min(kFinalComparisons, comparisons.size()); ++back) {
    if (find_blended_replacements(comparisons[comparisons.size() - back], input, focus, found))
      break;
  }
  if (!comparisons.empty()) {
    found.push_back(padding_for(input, rng));
    // In most binary formats, zeros are a valid and empty record.
    found.push_back({.old = {input.size(), 0},
                     .bytes = ShortBytes(rng.between(3, 8)),
                     .padding = 1,
                     .doubt = 3,
                     .wanted = rng.next()});
  }
  IndexRanking by_promise(found.size());
  for (size_t i = 0; i < found.size(); ++i) by_promise.add(i, rank(found[i]), rng);
  for (const uint32_t i : by_promise.best(kMaxReplacements)) {
    notes.replacements.push_back(found[i]);
  }
  std::ranges::reverse(notes.replacements);
  return notes;
}

Extent ComparisonSolver::replace_next(ComparisonNotes& notes, Bytes& input, Rng& rng) {
  const Replacement replacement = notes.replacements.back();
  notes.replacements.pop_back();
  attempts_.add(replacement.wanted);
  const bool grows = replacement.padding > 0 && !rng.one_in(4);
  const auto length_field = grows ? LengthField::guess(input, rng) : std::nullopt;
  replacement.apply(input);
  if (length_field) length_field->mend(input);
  return extent_after(replacement);
}

void ComparisonSolver::suggest_follow_ups(const FollowUp& run,
                                          std::span<const Comparison> comparisons,
                                          const ComparisonNotes& notes, Rng& rng) {
  const Bytes& input = run.testcase.input;
  // Behind a checksum every follow-up suggests another, and they must not bury the first ones.
  const uint32_t remoteness = run.follows_another ? 3 : 1;
  const auto penalty = [&](size_t i) {
    return notes.hashes.may_hold(Operands(comparisons[i]).hash()) ? kFamiliarPenalty : 0;
  };
  const auto is_final = [&](size_t i) { return i + kFinalComparisons >= comparisons.size(); };
  IndexRanking by_staleness(comparisons.size());
  for (size_t i = 0; i < comparisons.size(); ++i) {
    if (is_final(i)) {
      by_staleness.add(i, 0, rng);
    } else if (const uint32_t extra = penalty(i);
               extra == 0 || rng.below(comparisons.size()) < kMaxFamiliar) {
      by_staleness.add(i, staleness(comparisons[i]) + extra, rng);
    }
  }
  std::vector<Replacement>& found = found_;
  found.clear();
  std::vector<uint32_t> ranks;
  IndexRanking by_promise(8 * kMaxFollowedComparisons);
  const size_t count = affordable_comparisons(input, kMaxFollowedComparisons);
  for (const uint32_t i : by_staleness.best(count)) {
    find_replacements(comparisons[i], {input, run.replaced.end(), 2}, found);
    for (size_t next = ranks.size(); next < found.size(); ++next) {
      const Replacement& replacement = found[next];
      // A target that goes on to the very next bytes is reading a word or a record, however common
      // the value that it wants there.
      const bool continues = run.replaced.size > 0 && replacement.old.size > 0 &&
                             replacement.old.start == run.replaced.end();
      const uint32_t rank_if_continuing =
          replacement.doubt / 2 + (is_final(i) ? 0 : 1 + remoteness);
      ranks.push_back(continues ? rank_if_continuing : remoteness + rank(replacement) + penalty(i));
      if (!replacement.old.overlaps(run.replaced)) by_promise.add(next, ranks.back(), rng);
    }
  }
  for (const uint32_t i : by_promise.best(kFollowUpsPerRun)) {
    enqueue(run, found[i], ranks[i]);
  }
  if (run.replaced.size > 0 && run.replaced.end() == input.size()) {
    const Replacement padding = padding_for(input, rng);
    enqueue(run, padding, kLastUrgentRank);
  }
}

void ComparisonSolver::enqueue(const FollowUp& run, const Replacement& replacement, uint32_t rank) {
  if (follow_ups_.size() >= kMaxFollowUps) {
    if (rank > follow_ups_.rbegin()->first) return;
    follow_ups_.erase(std::prev(follow_ups_.end()));
  }
  FollowUp follow_up{run.testcase, run.parent, extent_after(replacement), replacement.wanted};
  replacement.apply(follow_up.testcase.input);
  follow_ups_.emplace_hint(follow_ups_.lower_bound(rank), rank, std::move(follow_up));
}

std::optional<ComparisonSolver::FollowUp> ComparisonSolver::next_follow_up(bool urgent_only) {
  if (follow_ups_.empty() || (urgent_only && follow_ups_.begin()->first > kLastUrgentRank))
    return std::nullopt;
  FollowUp follow_up = std::move(follow_ups_.extract(follow_ups_.begin()).mapped());
  attempts_.add(follow_up.wanted);
  return follow_up;
}

}  // namespace reprise
