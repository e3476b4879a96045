#pragma once

#include <map>
#include <optional>

#include "base/rng.h"

namespace reprise {

/// Distinct words in the order in which a program holds them. Neighbours tend to be of one kind,
/// such as the names of commands, so what fits where one stood is likely to be near it.
class WordList {
 public:
  /// Returns whether it is new, whatever its letter case.
  bool add(const Bytes& word);
  std::optional<size_t> place_of(ByteView word) const;
  /// Empty if `word` is not in the list.
  Bytes pick_neighbour(ByteView word, Rng& rng) const;

  const std::vector<Bytes>& words() const { return words_; }

 private:
  std::vector<Bytes> words_;
  std::map<std::string, size_t> places_;  ///< By their lower case.
};

}  // namespace reprise
