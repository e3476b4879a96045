#include "fuzzer/mutators/custom_mutator.h"

#include "agents/abi/mutation.h"
#include "model/records.h"
#include "protocols/encoding.h"

namespace reprise {
namespace {

constexpr size_t kComparisonHints = 24;
constexpr size_t kTokenHints = 8;
/// libFuzzer's default. Many mutators fill whatever room they are given.
constexpr size_t kUsualMutantBytes = 4096;

/// A token goes as a comparison with nothing.
std::vector<Comparison> hints_for(std::span<const Comparison> comparisons, const Tokens& tokens,
                                  Rng& rng) {
  std::vector<Comparison> hints;
  while (hints.size() < std::min(comparisons.size(), kComparisonHints)) {
    hints.push_back(comparisons.size() <= kComparisonHints ? comparisons[hints.size()]
                                                           : rng.pick(comparisons));
  }
  for (size_t i = 0; i < kTokenHints; ++i) {
    const Bytes token = tokens.pick(rng);
    if (token.empty() || token.size() > REPRISE_COMPARISON_BYTES) continue;
    hints.push_back({REPRISE_COMPARE_MEMORY, static_cast<uint8_t>(token.size())});
    std::ranges::copy(token, hints.back().left);
  }
  return hints;
}

}  // namespace

CustomMutator CustomMutator::of(Executor& executor) {
  // A harness that does not know the question runs it as an input, which must not take long.
  const RunOptions options{.busy_limit_ns = 1'000'000, .mutate = true};
  const Outcome outcome = executor.run({Bytes(sizeof(reprise_mutation_request))}, options);
  const std::vector<std::string_view> answers = records_in(outcome, REPRISE_RECORD_MUTATORS);
  const uint64_t has = answers.empty() ? 0 : decode_integer(answers[0], /*big_endian=*/false);
  CustomMutator custom{(has & REPRISE_HAS_CUSTOM_MUTATOR) != 0,
                       (has & REPRISE_HAS_CUSTOM_CROSSOVER) != 0};
  for (const std::string_view seed : records_in(outcome, REPRISE_RECORD_MUTANT)) {
    custom.seeds.push_back(to_bytes(seed));
  }
  return custom;
}

Bytes CustomMutator::request(ByteView parent, const InputMutator::Background& background,
                             const Tokens& tokens, size_t max_input_bytes, Rng& rng) {
  const std::vector<Comparison> hints = hints_for(background.comparisons, tokens, rng);
  Bytes request(sizeof(reprise_mutation_request));
  const auto append = [&](ByteView part) {
    const auto size =
        static_cast<uint32_t>(std::min(part.size(), REPRISE_MAX_INPUT_BYTES - request.size()));
    request.insert(request.end(), part.begin(), part.begin() + size);
    return size;
  };
  append(array_bytes(hints));
  const reprise_mutation_request header{
      .seed = static_cast<uint32_t>(rng.next()),
      .mutant_count = kMutantsPerRequest,
      .max_bytes = static_cast<uint32_t>(
          std::min(std::max(kUsualMutantBytes, 2 * parent.size()), max_input_bytes)),
      .hint_count = static_cast<uint32_t>(hints.size()),
      .parent_bytes = append(parent),
      .donor_bytes = append(background.donor)};
  store(request.data(), header);
  return request;
}

std::vector<Bytes> CustomMutator::mutants_in(const Outcome& outcome) {
  std::vector<Bytes> mutants;
  if (outcome.verdict != Verdict::ok) return mutants;
  for (const std::string_view mutant : records_in(outcome, REPRISE_RECORD_MUTANT)) {
    if (mutants.size() < kMutantsPerRequest) mutants.push_back(to_bytes(mutant));
  }
  return mutants;
}

}  // namespace reprise
