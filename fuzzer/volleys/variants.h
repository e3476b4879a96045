#pragma once

#include "fuzzer/search_state.h"
#include "fuzzer/volleys/exemplars.h"

namespace reprise {

/// A request to try in an exemplar's place.
struct Variant {
  Bytes message;
  EditTraits edit;
};

/// Makes random variants of single requests, and learns which kinds of change pay.
class VariantMaker {
 public:
  /// Both outlive it.
  VariantMaker(SearchState& search, const Exemplars& exemplars)
      : search_(search), exemplars_(exemplars) {}

  /// The likeliest of several to reach new code. Nothing if none differed from the exemplar.
  std::optional<Variant> make(const Exemplar& exemplar);
  void record(const EditTraits& edit, size_t new_blocks);

 private:
  Bytes candidate(const Exemplar& exemplar);

  SearchState& search_;
  const Exemplars& exemplars_;
  EditOdds odds_;
};

}  // namespace reprise
