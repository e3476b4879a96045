#include "fuzzer/mutators/word_list.h"

#include "base/text.h"

namespace reprise {

bool WordList::add(const Bytes& word) {
  if (!places_.emplace(lowered(text_of(word)), words_.size()).second) return false;
  words_.push_back(word);
  return true;
}

std::optional<size_t> WordList::place_of(ByteView word) const {
  const auto known = places_.find(lowered(text_of(word)));
  return known == places_.end() ? std::nullopt : std::optional(known->second);
}

Bytes WordList::pick_neighbour(ByteView word, Rng& rng) const {
  const std::optional<size_t> place = place_of(word);
  if (!place) return {};
  const size_t distance = rng.between(1, uint64_t{2} << rng.below(4));
  const size_t index = *place + (rng.one_in(3) ? -distance : distance);
  return index < words_.size() ? words_[index] : Bytes();
}

}  // namespace reprise
