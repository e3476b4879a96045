#include "fuzzer/mutators/sweep.h"

#include "fuzzer/mutators/fields.h"

namespace reprise {
namespace {

constexpr size_t kOffsetsForWords = 128;
constexpr size_t kSweptBits = 8;
constexpr int kSweptAddends[] = {1, -1, 2, -2, 3, -3, 4, -4};
constexpr size_t kSweptExtremes = 4;
constexpr size_t kSweptValues = std::size(kFieldLayouts) * kSweptExtremes;

/// Zero, all ones, and the largest and smallest signed value.
Bytes extreme_value(size_t index) {
  const IntegerLayout& layout = kFieldLayouts[index / kSweptExtremes];
  const uint64_t sign = uint64_t{1} << (8 * layout.width - 1);
  const uint64_t extremes[kSweptExtremes] = {0, UINT64_MAX, sign - 1, sign};
  return layout.encode(extremes[index % kSweptExtremes]);
}

}  // namespace

bool apply_sweep_step(Bytes& data, size_t focus, std::span<const Bytes> words,
                      std::span<const Bytes> dictionary, size_t step) {
  const size_t word_steps = words.size() * std::min(data.size() + 1, kOffsetsForWords);
  if (step < word_steps) {
    const size_t at = (focus + step / words.size()) % (data.size() + 1);
    const Bytes& word = words[step % words.size()];
    replace_extent(data, {at, std::min(word.size(), data.size() - at)}, word);
    return true;
  }
  step -= word_steps;

  const size_t steps_per_offset =
      kSweptBits + std::size(kSweptAddends) + kSweptValues + 2 * dictionary.size();
  if (step / steps_per_offset >= data.size()) return false;
  const size_t at = (focus + step / steps_per_offset) % data.size();
  step %= steps_per_offset;

  // Moves on to the next family of steps unless `step` lies within this one.
  const auto within = [&](size_t count) {
    if (step < count) return true;
    step -= count;
    return false;
  };
  if (within(kSweptBits)) {
    data[at] ^= 1 << step;
  } else if (within(std::size(kSweptAddends))) {
    data[at] += kSweptAddends[step];
  } else if (within(kSweptValues)) {
    overwrite_at(data, at, extreme_value(step));
  } else if (within(dictionary.size())) {
    overwrite_at(data, at, dictionary[step]);
  } else {
    replace_extent(data, {at, 0}, dictionary[step]);
  }
  return true;
}

}  // namespace reprise
