#include "fuzzer/volleys/veins.h"

namespace reprise {
namespace {

constexpr size_t kMaxVeins = 1024;
constexpr size_t kSeedPatience = 2;
constexpr size_t kFindPatience = 3;
constexpr size_t kPatiencePerFind = 5;
constexpr size_t kMostPatience = 24;
constexpr size_t kShortestWord = 3;

}  // namespace

Veins::Veins(const InputModel& model, const InputMutator& inputs) : model_(model), inputs_(inputs) {
  for (int byte = 0; byte <= UINT8_MAX; ++byte) byte_values_.emplace_back(1, byte);
}

void Veins::open_at_words(Exemplar& seed) {
  for (size_t at = 0; at < seed.message.size();) {
    const Extent word = widened_to_names(seed.message, {at, 0});
    open_at_word(seed, word, kSeedPatience);
    at = word.end() + 1;
  }
}

void Veins::open_at_change(Exemplar& find, ByteView parent) {
  const Bytes& message = find.message;
  const Extent change = changed_extent(parent, message);
  if (change.size == 0) return;
  const Extent word = widened_to_names(message, {change.start, 0});
  if (word.size >= kShortestWord) return open_at_word(find, word, kFindPatience);
  if (message.size() != parent.size() || change.size > 4 ||
      std::ranges::all_of(parent, is_text_byte)) {
    return;
  }
  // The byte order is unknown, so either end may be the one that counts.
  for (const size_t at : std::set{change.start, change.end() - 1}) {
    open({&find, {at, 1}, &byte_values_, message[at], 1, kFindPatience});
  }
}

void Veins::open_at_word(Exemplar& exemplar, Extent field, size_t patience) {
  if (field.size < kShortestWord) return;
  const ByteView word = ByteView(exemplar.message).subspan(field.start, field.size);
  for (const WordList* list : inputs_.word_lists()) {
    if (const std::optional<size_t> place = list->place_of(word))
      return open({&exemplar, field, &list->words(), *place, 1, patience});
  }
}

void Veins::open(Vein vein) {
  veins_.emplace(next_id_++, vein);
  vein.step = SIZE_MAX;
  veins_.emplace(next_id_++, vein);
  while (veins_.size() > kMaxVeins) veins_.erase(veins_.begin());
}

std::optional<Veins::Haul> Veins::dig(size_t count) {
  const auto best =
      std::ranges::max_element(veins_, {}, [](const auto& one) { return one.second.patience; });
  if (best == veins_.end() || best->second.patience == 0) return std::nullopt;
  Vein& vein = best->second;
  Haul haul{best->first, vein.exemplar};
  for (; vein.patience > 0 && haul.variants.size() < count; --vein.patience) {
    if (vein.place + vein.step >= vein.values->size()) continue;
    vein.place += vein.step;
    haul.variants.push_back(
        model_.replaced(vein.exemplar->message, vein.field, (*vein.values)[vein.place]));
  }
  return haul;
}

void Veins::reward(Id vein) {
  const auto found = veins_.find(vein);
  if (found == veins_.end()) return;
  size_t& patience = found->second.patience;
  patience = std::min(patience + kPatiencePerFind, kMostPatience);
}

}  // namespace reprise
