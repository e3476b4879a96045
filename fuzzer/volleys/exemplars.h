#pragma once

#include <deque>
#include <set>

#include "fuzzer/sequences/exchanges.h"
#include "fuzzer/volleys/complaint.h"

namespace reprise {

/// A request that is worth varying: one from a seed, or the first to reach some blocks.
struct Exemplar {
  /// How much of its conversation a variant needs, from the cheapest.
  enum class Setting {
    alone,
    shared,  ///< Several variants can follow one `before`.
    own,
  };

  std::vector<Bytes> before;
  Bytes message;
  std::vector<Bytes> after;  ///< Where a variant may have its effect.
  std::optional<std::string> reply_kind;
  Complaint complaint;
  Setting setting = Setting::alone;

  std::vector<Bytes> words;  ///< Keywords of the blocks that it was the first to reach.
  size_t worth = 0;          ///< It grows with those blocks, and with those of its variants.
  size_t spent_messages = 0;

  /// Takes the message, and what its reply says.
  void take(const Exchange& exchange);
};

/// The corpus of single requests. Selection evens out what was spent on each, for its worth.
class Exemplars {
 public:
  /// The exemplar at `index` of a conversation, with the messages around it.
  static Exemplar cut_from(std::span<const Exchange> exchanges, size_t index);
  /// A few new blocks are mostly an error path, and many are a feature.
  static size_t worth_of(size_t new_blocks);

  /// Null if it is known, or there are too many. Exemplars stay where they are.
  Exemplar* add(Exemplar exemplar);

  bool empty() const { return exemplars_.empty(); }
  Exemplar& select(Rng& rng);
  const Bytes& pick_donor(Rng& rng) const;

 private:
  std::deque<Exemplar> exemplars_;
  std::set<uint64_t> known_;
};

}  // namespace reprise
