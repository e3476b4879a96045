#include "fuzzer/mutators/tokens.h"

#include "fuzzer/mutators/operands.h"

namespace reprise {
namespace {

constexpr size_t kMaxLearntTokens = 256;

template <typename T>
void remember_token(std::vector<T>& known, T token, Rng& rng) {
  if (std::ranges::find(known, token) != known.end()) return;
  if (known.size() < kMaxLearntTokens) {
    known.push_back(std::move(token));
  } else {
    rng.pick(known) = std::move(token);
  }
}

}  // namespace

void Tokens::learn(std::span<const Comparison> comparisons, ByteView input, Rng& rng) {
  for (const Comparison& comparison : comparisons) {
    const Operands operands(comparison);
    if (comparison.kind == REPRISE_COMPARE_CONSTANT) {
      const uint64_t constant = operands.left.integer;
      if (constant <= UINT8_MAX) {
        remember_token<uint8_t>(alphabet_, constant, rng);
      } else {
        remember_token(numbers_, constant, rng);
      }
    } else if (comparison.kind == REPRISE_COMPARE_MEMORY) {
      // If neither side is in the input, there is no telling which one is derived from it.
      for (const ByteView operand : {operands.left.bytes, operands.right.bytes}) {
        const ByteView word = without_terminator(operand);
        if (!word.empty() && text_of(input).find(text_of(word)) == std::string_view::npos) {
          remember_token(words_, Bytes(word.begin(), word.end()), rng);
        }
      }
    }
  }
}

void Tokens::learn_record(ByteView record, bool from_seed, Rng& rng) {
  constexpr size_t kMaxRecordBytes = 256;
  if (record.empty() || record.size() > kMaxRecordBytes) return;
  remember_token(from_seed ? seed_records_ : found_records_, Bytes(record.begin(), record.end()),
                 rng);
}

Bytes Tokens::pick_record(Rng& rng) const {
  const bool from_seed = !seed_records_.empty() && (found_records_.empty() || !rng.one_in(4));
  if (from_seed) return rng.pick(seed_records_);
  return found_records_.empty() ? Bytes{} : rng.pick(found_records_);
}

Bytes Tokens::pick(Rng& rng) const {
  // Most of a program's strings have nothing to do with its input.
  const bool has_others = !dictionary_.empty() || learnt_count() > 0;
  if (!program_strings_.empty() && (!has_others || rng.one_in(16)))
    return rng.pick(program_strings_);
  if (!dictionary_.empty() && (learnt_count() == 0 || rng.one_in(2))) return rng.pick(dictionary_);
  if (!words_.empty() && (numbers_.empty() || !rng.one_in(5))) return rng.pick(words_);
  if (numbers_.empty()) return {};
  const uint64_t number = rng.pick(numbers_);
  if (rng.one_in(4)) return to_bytes(std::to_string(number));
  const size_t width = number > UINT32_MAX ? 8 : (number > UINT16_MAX || rng.one_in(2) ? 4 : 2);
  return IntegerLayout{width, rng.one_in(2)}.encode(number);
}

uint8_t Tokens::pick_byte(Rng& rng) const {
  return alphabet_.empty() ? rng.below(256) : rng.pick(alphabet_);
}

}  // namespace reprise
