#include "fuzzer/mutators/input_mutator.h"

#include <set>

namespace reprise {

InputMutator::InputMutator(const InputModel* model, std::vector<Bytes> dictionary,
                           size_t max_input_bytes)
    : model_(model), tokens_(std::move(dictionary)), max_input_bytes_(max_input_bytes) {}

MutationTools InputMutator::tools(const Background& background, Havoc::Recipe& recipe,
                                  Rng& rng) const {
  return {rng,
          max_input_bytes_,
          [&](Bytes& field, size_t max_bytes) {
            havoc_.mutate({field, rng, tokens_, background.comparisons, {}, max_bytes}, recipe);
            if (field.size() > max_bytes) field.resize(max_bytes);
          },
          [&] { return pick_keyword(background, rng); },
          background.focus,
          [&](ByteView word) { return pick_alternative(word, rng); }};
}

Bytes InputMutator::pick_alternative(ByteView word, Rng& rng) const {
  const Bytes keyword = keywords_.pick_neighbour(word, rng);
  return keyword.empty() && rng.one_in(2) ? strings_.pick_neighbour(word, rng) : keyword;
}

Bytes InputMutator::pick_keyword(const Background& background, Rng& rng) const {
  if (!background.words.empty() && rng.one_in(2)) return rng.pick(background.words);
  // With neither of these, a token is any string of the program, whether or not its code has run.
  const bool has_good_tokens = !tokens_.dictionary().empty() || tokens_.learnt_count() > 0;
  const bool takes_keyword = has_good_tokens ? rng.one_in(3) : !rng.one_in(8);
  const std::vector<Bytes>& keywords = keywords_.words();
  return takes_keyword && !keywords.empty() ? rng.pick(keywords) : tokens_.pick(rng);
}

void InputMutator::set_program_strings(const std::vector<Bytes>& strings) {
  for (const Bytes& text : strings) {
    if (widened_to_names(text, {}).size == text.size()) strings_.add(text);
  }
  const std::set<Bytes> distinct(strings.begin(), strings.end());
  tokens_.set_program_strings({distinct.begin(), distinct.end()});
}

Bytes InputMutator::generate(Rng& rng) const {
  const Background none;
  Havoc::Recipe recipe;
  if (model_ != nullptr) return model_->generate(tools(none, recipe, rng));
  Bytes input(rng.between(0, std::min(length_limit_, max_input_bytes_)));
  for (uint8_t& byte : input) byte = rng.below(256);
  return input;
}

std::vector<Bytes> InputMutator::tour(Rng& rng) const {
  const Background none;
  Havoc::Recipe unused;
  return model_->tour(tools(none, unused, rng));
}

Havoc::Recipe InputMutator::mutate(Bytes& input, const Background& background, Rng& rng) const {
  Havoc::Recipe recipe;
  if (model_ == nullptr) {
    // An overflow shows no progress on the way to it, so now and then the limit is far higher.
    const size_t limit = std::max(length_limit_, input.size() + 32) << (rng.one_in(32) ? 5 : 0);
    havoc_.mutate({input, rng, tokens_, background.comparisons, background.donor,
                   std::min(limit, max_input_bytes_), background.focus},
                  recipe);
    if (background.length_field && rng.one_in(2)) background.length_field->mend(input);
  } else if (rng.one_in(3)) {
    model_->splice(input, background.donor, tools(background, recipe, rng));
  } else {
    model_->mutate(input, tools(background, recipe, rng));
  }
  return recipe;
}

void InputMutator::mutate_message(Bytes& message, const Background& background, Rng& rng) const {
  Havoc::Recipe unused;
  model_->mutate_message(message, background.donor, tools(background, unused, rng));
}

void InputMutator::mutate_records(Bytes& input, const Background& background, Rng& rng) const {
  const size_t limit = std::min(input.size() + 256, max_input_bytes_);
  Havoc::Recipe unused;
  record_havoc_.mutate({input, rng, tokens_, {}, background.donor, limit, background.focus},
                       unused);
}

Havoc::Recipe InputMutator::mutate_rest(Bytes& input, size_t kept, bool as_records,
                                        Background background, Rng& rng) const {
  Havoc::Recipe recipe;
  // What the earlier messages named and made is what the later ones must refer to.
  if (rng.one_in(2)) background.donor = input;
  if (model_ != nullptr) {
    const Bytes donor(background.donor.begin(), background.donor.end());
    model_->mutate_rest(input, kept, donor, tools(background, recipe, rng));
    return recipe;
  }
  Bytes rest = copy_of(input, {kept, input.size() - kept});
  background.focus -= std::min(background.focus, kept);
  background.length_field.reset();
  if (as_records) {
    mutate_records(rest, background, rng);
  } else {
    recipe = mutate(rest, background, rng);
  }
  rest.resize(std::min(rest.size(), max_input_bytes_ - kept));
  replace_extent(input, {kept, input.size() - kept}, rest);
  return recipe;
}

std::vector<Bytes> InputMutator::reductions(const Bytes& input, size_t count, Rng& rng) const {
  if (model_ == nullptr) {
    std::vector<Bytes> smaller(input.empty() ? 0 : count, input);
    const auto length_field = LengthField::guess(input, rng);
    for (Bytes& variant : smaller) {
      cut_something(variant, rng);
      if (length_field && rng.one_in(2)) length_field->mend(variant);
    }
    return smaller;
  }
  std::vector<Bytes> smaller = model_->reductions(input);
  while (smaller.size() > count) {
    std::swap(rng.pick(smaller), smaller.back());
    smaller.pop_back();
  }
  return smaller;
}

EditTraits InputMutator::describe_input(ByteView parent, ByteView mutant) const {
  const auto messages = [&](ByteView input) {
    return model_ != nullptr ? model_->messages(input)
                             : std::vector<Bytes>{Bytes(input.begin(), input.end())};
  };
  return describe(messages(parent), messages(mutant));
}

EditTraits InputMutator::describe(std::span<const Bytes> parent,
                                  std::span<const Bytes> mutant) const {
  return describe_edit(parent, mutant,
                       [&](ByteView word) { return keywords_.place_of(word).has_value(); });
}

void InputMutator::record(const Havoc::Recipe& recipe, double reward) {
  havoc_.record(recipe, reward);
  // The wait grows with the limit: 1 KiB takes about 10,000 barren runs, 64 KiB half a million.
  if (++runs_without_find_ > 200 + 2 * length_limit_) {
    length_limit_ = std::min(length_limit_ + length_limit_ / 4, max_input_bytes_);
    runs_without_find_ = 0;
  }
}

void InputMutator::note_entry(size_t size) {
  runs_without_find_ = 0;
  // One long entry is no reason to make every short one long.
  if (size > length_limit_) length_limit_ += std::min(size - length_limit_, length_limit_ / 8);
}

}  // namespace reprise
