#pragma once

#include <initializer_list>
#include <string>

#include "protocols/models/input_model.h"

namespace reprise {

/// New values for the fields of a message, whatever its protocol.
class Values {
 public:
  explicit Values(const MutationTools& tools) : rng(tools.rng), tools_(tools) {}

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[rng.below(choices.size())];
  }
  /// One of the parts of `choices` between `|`s.
  std::string pick(std::string_view choices);

  /// From so few that separate messages often name the same thing.
  std::string word() { return pick("a|b|test|admin"); }
  /// A word that the target may know, or else `word()`.
  std::string keyword();
  /// A string that web services tend to mishandle.
  std::string awkward();
  /// Near `old`, or near a limit.
  uint64_t integer(uint64_t old);
  /// Stands for a value from an earlier reply. `name` is what the field is called, if anything.
  std::string placeholder(std::string_view name);

  /// Byte-level mutation, with the dictionaries and the operands of comparisons.
  std::string scrambled(std::string_view old);
  /// Any of the above that suits `old`.
  std::string changed(std::string_view old, std::string_view name = {});
  /// `text` with one of the words between `separators` changed, dropped, repeated or borrowed.
  std::string with_word_changed(std::string_view text, std::string_view donor,
                                std::string_view separators);

  Rng& rng;

 private:
  const MutationTools& tools_;
};

}  // namespace reprise
