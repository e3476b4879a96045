#include "fuzzer/mutators/havoc.h"

namespace reprise {
namespace {

std::vector<Edit> joined_edits(std::initializer_list<std::span<const Edit>> families) {
  std::vector<Edit> edits;
  for (const auto family : families) edits.insert(edits.end(), family.begin(), family.end());
  return edits;
}

std::vector<double> priors_of(const std::vector<Edit>& edits) {
  std::vector<double> priors(edits.size());
  std::ranges::transform(edits, priors.begin(), &Edit::prior);
  return priors;
}

}  // namespace

Havoc::Havoc(std::initializer_list<std::span<const Edit>> families,
             std::vector<double> height_priors)
    : edits_(joined_edits(families)),
      edit_choice_(priors_of(edits_)),
      height_choice_(std::move(height_priors)) {}

void Havoc::mutate(const Workpiece& work, Recipe& recipe) const {
  const size_t height = height_choice_.pick(work.rng);
  recipe.heights |= Bandit::ArmSet{1} << height;
  size_t wanted = size_t{1} << height;
  for (size_t attempts = wanted + 16; wanted > 0 && attempts > 0; --attempts) {
    const size_t edit = edit_choice_.pick(work.rng);
    if (!edits_[edit].apply(work)) continue;
    recipe.edits |= Bandit::ArmSet{1} << edit;
    if (work.data.size() > work.max_bytes) work.data.resize(work.max_bytes);
    --wanted;
  }
}

void Havoc::record(const Recipe& recipe, double reward) {
  if (recipe.heights == 0) return;
  edit_choice_.record(recipe.edits, reward);
  height_choice_.record(recipe.heights, reward);
}

}  // namespace reprise
