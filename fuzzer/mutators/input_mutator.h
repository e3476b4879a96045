#pragma once

#include "fuzzer/mutators/edit_traits.h"
#include "fuzzer/mutators/havoc.h"
#include "fuzzer/mutators/length_field.h"
#include "fuzzer/mutators/word_list.h"
#include "protocols/models/input_model.h"

namespace reprise {

/// Makes random inputs: through the target's model if it has one, and else as bytes.
///
/// Inputs start short, where each edit is likelier to matter, and may grow when finds dry up.
class InputMutator {
 public:
  /// What is known about the input to mutate.
  struct Background {
    std::span<const Comparison> comparisons;
    ByteView donor;
    size_t focus = 0;
    std::span<const Bytes> words;  ///< Keywords of the code that only this input has reached.
    std::optional<LengthField> length_field;
  };

  /// `model` may be null; if not, it outlives this object.
  InputMutator(const InputModel* model, std::vector<Bytes> dictionary, size_t max_input_bytes);

  Bytes generate(Rng& rng) const;
  /// For a target with a model; see InputModel::tour.
  std::vector<Bytes> tour(Rng& rng) const;
  Havoc::Recipe mutate(Bytes& input, const Background& background, Rng& rng) const;

  /// For a model that holds conversations. The background's donor is a message too.
  void mutate_message(Bytes& message, const Background& background, Rng& rng) const;

  /// Adds, removes and reorders whole records. Not for a target with a model.
  void mutate_records(Bytes& input, const Background& background, Rng& rng) const;

  /// As `mutate`, or `mutate_records` if `as_records`, but after the first `kept` bytes. A model
  /// may fail to spare those.
  Havoc::Recipe mutate_rest(Bytes& input, size_t kept, bool as_records, Background background,
                            Rng& rng) const;

  /// Up to `count` smaller variants of `input`.
  std::vector<Bytes> reductions(const Bytes& input, size_t count, Rng& rng) const;

  /// How `mutant` differs from `parent`.
  EditTraits describe_input(ByteView parent, ByteView mutant) const;
  /// The same, given their messages.
  EditTraits describe(std::span<const Bytes> parent, std::span<const Bytes> mutant) const;

  /// Learns from one run of a mutated input.
  void record(const Havoc::Recipe& recipe, double reward);
  /// Tells of a new entry, whose size inputs may reach from now on.
  void note_entry(size_t size);

  /// Tells of a word that the target's code uses. Returns whether it is new.
  bool learn_keyword(const Bytes& word) { return keywords_.add(word); }
  /// In the order in which the program holds them.
  void set_program_strings(const std::vector<Bytes>& strings);
  /// Where a word's neighbours are to be found, the better place first.
  std::array<const WordList*, 2> word_lists() const { return {&strings_, &keywords_}; }
  Bytes pick_keyword(const Background& background, Rng& rng) const;

  Tokens& tokens() { return tokens_; }
  const Tokens& tokens() const { return tokens_; }

 private:
  MutationTools tools(const Background& background, Havoc::Recipe& recipe, Rng& rng) const;
  Bytes pick_alternative(ByteView word, Rng& rng) const;

  const InputModel* model_;
  Tokens tokens_;
  WordList keywords_;  ///< In the order of the tables and the comparisons that they came from.
  WordList strings_;   ///< Those that are one name.
  Havoc havoc_{{binary_edits(), syntax_edits()}, {8, 6, 3, 1, 0.3}};
  Havoc record_havoc_{{record_edits()}, {8, 4, 1}};
  size_t max_input_bytes_;
  size_t length_limit_ = 32;
  uint64_t runs_without_find_ = 0;
};

}  // namespace reprise
