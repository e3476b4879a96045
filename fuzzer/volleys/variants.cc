#include "fuzzer/volleys/variants.h"

#include <bit>

#include "fuzzer/volleys/additions.h"

namespace reprise {
namespace {

constexpr size_t kCandidatesPerVariant = 12;
constexpr size_t kMessagesForComplaint = 24;

/// Often the name of something that exists.
std::string some_word_of(const Bytes& message, Rng& rng) {
  const Extent word = widened_to_names(message, {rng.below(message.size()), 0});
  return std::string(text_of(message).substr(word.start, word.size));
}

}  // namespace

Bytes VariantMaker::candidate(const Exemplar& exemplar) {
  Rng& rng = search_.rng;
  const Bytes& donor = exemplars_.pick_donor(rng);
  const InputMutator::Background background{.donor = donor, .words = exemplar.words};
  Bytes message = exemplar.message;
  const std::vector<std::string>& wanted = exemplar.complaint.wanted;
  const bool adds_wanted = search_.options.feedback && !wanted.empty() && rng.one_in(3);
  if (adds_wanted || rng.one_in(4)) {
    const auto keyword = [&] {
      return std::string(text_of(search_.inputs.pick_keyword(background, rng)));
    };
    const std::string name = adds_wanted ? rng.pick(wanted) : keyword();
    const std::string value = rng.one_in(3)   ? "1"
                              : rng.one_in(2) ? keyword()
                                              : some_word_of(donor, rng);
    const auto [at, text] = add_field(text_of(message), name, value, rng);
    return search_.options.model->replaced(message, {at, 0}, bytes_of(text));
  }
  do {
    search_.inputs.mutate_message(message, background, rng);
  } while (rng.one_in(6));
  return message;
}

std::optional<Variant> VariantMaker::make(const Exemplar& exemplar) {
  std::optional<Variant> chosen;
  double total = 0;
  for (size_t i = 0; i < kCandidatesPerVariant; ++i) {
    Bytes message = candidate(exemplar);
    if (message == exemplar.message || message.empty()) continue;
    const EditTraits edit = search_.inputs.describe({&exemplar.message, 1}, {&message, 1});
    double odds = odds_.odds(edit);
    if (search_.options.feedback && exemplar.spent_messages < kMessagesForComplaint &&
        exemplar.complaint.is_answered_by(message, changed_extent(exemplar.message, message))) {
      odds *= 3;
    }
    total += odds * odds;
    if (search_.rng.fraction() * total <= odds * odds) chosen = {std::move(message), edit};
  }
  if (chosen) odds_.note_chosen(chosen->edit);
  return chosen;
}

void VariantMaker::record(const EditTraits& edit, size_t new_blocks) {
  if (edit.is_known) odds_.record(edit, 1, std::bit_width(new_blocks) / 2.0);
}

}  // namespace reprise
