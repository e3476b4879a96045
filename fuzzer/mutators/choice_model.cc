#include "fuzzer/mutators/choice_model.h"

#include <bit>

#include "agents/abi/properties.h"

namespace reprise {
namespace {

using Draws = std::vector<uint64_t>;

/// Mostly 0, 1 or 2, and now and then thousands: a program may draw any number of times.
size_t some_count(Rng& rng) {
  return rng.one_in(8) ? rng.below(uint64_t{4} << rng.below(11)) : std::countr_zero(rng.next());
}

Draws draws_in(ByteView input) { return array_from<uint64_t>(input.first(input.size() / 8 * 8)); }

Bytes input_of(const Draws& draws, size_t max_bytes) {
  const ByteView bytes = array_bytes(draws);
  return to_bytes(text_of(bytes.first(std::min(bytes.size(), max_bytes / 8 * 8))));
}

/// The run goes as it did for `kept` draws, and then another way.
void branch_after(Draws& draws, size_t kept, Rng& rng) {
  while (draws.size() < kept) draws.push_back(reprise_default_draw(draws.size()));
  draws.resize(kept);
  for (size_t left = 1 + some_count(rng); left > 0; --left) draws.push_back(rng.next());
}

/// What a draw means depends on all before it, so most changes keep a prefix and branch there. An
/// entry's last draws are the likeliest to have earned it its place.
class ChoiceModel : public InputModel {
 public:
  std::vector<Bytes> import_seed(ByteView file) const override {
    return {Bytes(file.begin(), file.end())};
  }

  Bytes generate(const MutationTools& tools) const override {
    Draws draws;
    branch_after(draws, 0, tools.rng);
    return input_of(draws, tools.max_input_bytes);
  }

  void mutate(Bytes& input, const MutationTools& tools) const override {
    Rng& rng = tools.rng;
    Draws draws = draws_in(input);
    const uint64_t choice = rng.below(8);
    if (choice == 0 && !draws.empty()) {
      // What follows may still make sense.
      rng.pick(draws) = rng.one_in(4) ? rng.pick(draws) : rng.next();
    } else if (choice <= 2) {
      branch_after(draws, draws.size() + some_count(rng), rng);
    } else {
      branch_after(draws, draws.size() - std::min(some_count(rng), draws.size()), rng);
    }
    input = input_of(draws, tools.max_input_bytes);
  }

  void splice(Bytes& input, ByteView other, const MutationTools& tools) const override {
    Rng& rng = tools.rng;
    const Draws donor = draws_in(other);
    if (donor.empty() || rng.one_in(2)) return mutate(input, tools);
    Draws draws = draws_in(input);
    if (rng.one_in(2)) draws.resize(rng.between(0, draws.size()));
    draws.insert(draws.end(), donor.begin() + static_cast<ptrdiff_t>(rng.below(donor.size())),
                 donor.end());
    input = input_of(draws, tools.max_input_bytes);
  }

  void mutate_rest(Bytes& input, size_t kept, ByteView /*other*/,
                   const MutationTools& tools) const override {
    Draws draws = draws_in(input);
    branch_after(draws, kept / 8, tools.rng);
    input = input_of(draws, tools.max_input_bytes);
  }

  size_t most_endings() const override { return 8; }

  bool values_hit_counts() const override { return false; }

  std::vector<Bytes> reductions(ByteView input) const override {
    std::vector<Bytes> shorter;
    for (size_t cut = 8; cut < input.size(); cut *= 2)
      shorter.emplace_back(input.begin(), input.end() - static_cast<ptrdiff_t>(cut));
    return shorter;
  }
};

}  // namespace

std::unique_ptr<InputModel> make_choice_model() { return std::make_unique<ChoiceModel>(); }

}  // namespace reprise
