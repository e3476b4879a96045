#include "fuzzer/mutators/edit_traits.h"

#include <algorithm>
#include <ranges>

#include "fuzzer/feedback/sketches.h"

namespace reprise {
namespace {

constexpr size_t kFieldContextBytes = 12;
constexpr size_t kNearContextBytes = 4;

enum class WordSort { order, message, removed, keyword, number, name, text, bytes };

bool is_name_byte(uint8_t byte) { return is_word_byte(byte) || byte == '-'; }

/// How many bytes two messages share at each end.
struct SharedEnds {
  size_t front = 0;
  size_t back = 0;

  SharedEnds(ByteView first, ByteView second) {
    front = std::ranges::mismatch(first, second).in1 - first.begin();
    const auto rest = first.subspan(front) | std::views::reverse;
    back =
        std::ranges::mismatch(rest, second.subspan(front) | std::views::reverse).in1 - rest.begin();
  }
  size_t total() const { return front + back; }
};

WordSort sort_of_word(ByteView word, const std::function<bool(ByteView)>& is_keyword) {
  if (word.empty()) return WordSort::removed;
  if (is_keyword(word)) return WordSort::keyword;
  if (std::ranges::all_of(word, is_decimal_digit)) return WordSort::number;
  if (std::ranges::all_of(word, is_name_byte)) return WordSort::name;
  return std::ranges::all_of(word, is_text_byte) ? WordSort::text : WordSort::bytes;
}

uint64_t hash_of_start(ByteView message) {
  return hash64(message.first(std::min(message.size(), 2 * kFieldContextBytes)));
}

}  // namespace

Extent changed_extent(ByteView parent, ByteView mutant) {
  constexpr size_t kLeastMatchAfterLength = 4;
  const SharedEnds shared(mutant, parent);
  ByteView was = parent.subspan(shared.front, parent.size() - shared.total());
  ByteView is = mutant.subspan(shared.front, mutant.size() - shared.total());
  // A length is a few digits or a byte or two, after which the messages agree again.
  const auto skip_length = [&] {
    const auto digits = [](ByteView text) -> size_t {
      return std::ranges::find_if_not(text, is_decimal_digit) - text.begin();
    };
    for (const auto& [old_size, new_size] :
         {std::pair{digits(was), digits(is)}, std::pair{size_t{1}, size_t{1}},
          std::pair{size_t{2}, size_t{2}}}) {
      if (old_size > was.size() || new_size > is.size()) continue;
      const size_t match = SharedEnds(was.subspan(old_size), is.subspan(new_size)).front;
      if (match < kLeastMatchAfterLength) continue;
      was = was.subspan(old_size + match);
      is = is.subspan(new_size + match);
      return true;
    }
    return false;
  };
  for (int lengths = 0; lengths < 2 && parent.size() != mutant.size() && skip_length();) ++lengths;
  return {static_cast<size_t>(is.data() - mutant.data()), is.size()};
}

EditTraits describe_edit(std::span<const Bytes> parent, std::span<const Bytes> mutant,
                         const std::function<bool(ByteView)>& is_keyword) {
  const auto changed = std::ranges::find_if(
      mutant, [&](const Bytes& message) { return std::ranges::count(parent, message) == 0; });
  WordSort sort = WordSort::order;
  uint64_t field = 0;
  uint64_t near = 0;
  uint64_t word = 0;
  size_t word_bytes = 0;
  if (changed == mutant.end()) {
    for (const Bytes& message : mutant) word = hash_pair(word, hash64(message));
  } else {
    const ByteView message = *changed;
    ByteView likest;
    size_t shared = 0;
    for (const Bytes& old : parent) {
      const size_t total = SharedEnds(message, old).total();
      if (total > shared) std::tie(likest, shared) = std::pair{ByteView(old), total};
    }
    const auto [start, size] = widened_to_names(message, changed_extent(likest, message));
    const ByteView text = message.subspan(start, size);
    word = hash64(text);
    word_bytes = text.size();
    sort = sort_of_word(text, is_keyword);
    field = hash64(message.first(start).last(std::min(start, kFieldContextBytes)));
    near = hash64(message.first(start).last(std::min(start, kNearContextBytes)));
    // Binary records tend to be aligned, and the bytes before a field say little about it.
    if (!std::ranges::all_of(message, is_text_byte))
      near = changed_extent(likest, message).start % 8;
    if (start == 0 && sort >= WordSort::text) {
      // A whole message from elsewhere, which may mean something new after this one.
      sort = WordSort::message;
      if (changed != mutant.begin()) field = near = hash_of_start(changed[-1]);
    }
  }

  EditTraits traits{.is_keyword = sort == WordSort::keyword, .is_known = true};
  const auto set = [&](EditTraits::Trait trait, uint64_t hash) {
    traits.hashes[trait] = static_cast<uint16_t>(mix64(hash));
  };
  set(EditTraits::field, field);
  set(EditTraits::near, near);
  set(EditTraits::word, word);
  set(EditTraits::word_in_field, hash_pair(field, word));
  set(EditTraits::sort, hash_pair(static_cast<uint64_t>(sort), std::bit_width(word_bytes / 8) / 2));
  size_t bytes = 0;
  for (const Bytes& message : mutant) bytes += message.size();
  set(EditTraits::length, hash_pair(std::bit_width(mutant.size()), std::bit_width(bytes / 32)));
  return traits;
}

}  // namespace reprise
