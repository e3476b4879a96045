#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzzer/mutators/program_strings.h"
#include "model/records.h"
#include "tests/fuzzer/puzzle_executor.h"

namespace reprise {
namespace {

/// Marks a boundary after each line, and keeps all that it was asked to run.
struct RecordingExecutor : PuzzleExecutor {
  using PuzzleExecutor::PuzzleExecutor;

  std::vector<Outcome> run_some(std::span<const Testcase> testcases,
                                const RunOptions& options) override {
    std::vector<Outcome> outcomes = PuzzleExecutor::run_some(testcases, options);
    for (size_t i = 0; i < outcomes.size(); ++i) {
      const Bytes& input = testcases[i].input;
      for (uint32_t at = 0; at < input.size(); ++at) {
        if (input[at] == '\n') outcomes[i].boundaries.push_back(at + 1);
      }
      history.push_back(testcases[i]);
      logged_runs += options.comparisons;
    }
    return outcomes;
  }

  std::vector<Testcase> history;
  size_t logged_runs = 0;
};

/// Changes the first byte of any line, or adds a line. It knows nothing of prefixes.
class LineModel : public InputModel {
  std::vector<Bytes> import_seed(ByteView /*file*/) const override { return {}; }
  Bytes generate(const MutationTools& /*tools*/) const override { return to_bytes("ab\n"); }
  void mutate(Bytes& input, const MutationTools& tools) const override {
    input[tools.rng.below(input.size() / 3) * 3] = tools.rng.between(' ', '~');
  }
  void splice(Bytes& input, ByteView /*other*/, const MutationTools& tools) const override {
    input.insert(input.end(), {uint8_t(tools.rng.between(' ', '~')),
                               uint8_t(tools.rng.between(' ', '~')), '\n'});
  }
};

std::vector<Testcase> runs_on_twenty_lines(SearchOptions options) {
  const TemporaryFolder folder;
  RecordingExecutor executor([](PuzzleRun& run) { run.branch(run.input.size() % 2 == 0); });
  options.seeds = {{"lines", {repeated(bytes_of("ab\n"), 20)}}};
  fuzz_puzzle(executor, folder.path(), std::move(options), {.runs = 3'000});
  return executor.history;
}

TEST(Endings, ComeInLongStretchesThatShareALateBoundary) {
  const LineModel lines;
  for (const InputModel* model : std::initializer_list<const InputModel*>{nullptr, &lines}) {
    size_t continued = 0;
    size_t skipped_lines = 0;
    Bytes previous;
    for (const Testcase& testcase : runs_on_twenty_lines({.model = model})) {
      ASSERT_LE(testcase.shared_prefix, testcase.input.size());
      const Bytes prefix = copy_of(testcase.input, {0, testcase.shared_prefix});
      ASSERT_TRUE(prefix.empty() || prefix.back() == '\n');
      if (!prefix.empty() && prefix == previous) {
        ++continued;
        skipped_lines += std::ranges::count(prefix, '\n');
      }
      previous = prefix;
    }
    EXPECT_GT(continued, 1'800);
    EXPECT_GT(skipped_lines, 15 * continued);
  }
}

TEST(Endings, AreTheSameRunsWithoutIncrementalSnapshots) {
  const std::vector<Testcase> plain = runs_on_twenty_lines({.incremental = false});
  EXPECT_THAT(plain, testing::Each(testing::Field(&Testcase::shared_prefix, 0)));
  EXPECT_TRUE(plain == runs_on_twenty_lines({}));
}

TEST(LoggingBudget, MakesLongLogsRareButDoesNotEndThem) {
  RecordingExecutor executor([](PuzzleRun& run) {
    for (uint64_t i = 0; i < 100; ++i) run.same(hash64(run.input, i), i, 8);
  });
  const auto logged_in = [&](uint64_t runs) {
    const TemporaryFolder folder;
    fuzz_puzzle(executor, folder.path(), {}, {.runs = runs});
    return std::exchange(executor.logged_runs, 0);
  };
  const size_t early = logged_in(1'000);
  const size_t later = logged_in(13'000) - early;
  EXPECT_GT(later, 20);
  EXPECT_LT(later, 12'000 / 25);
}

/// No operand is in the input, and no branch shows progress.
void rotated_constant(PuzzleRun& run) {
  if (!run.at_least(run.input.size(), 8)) return;
  if (run.equals(std::rotl(load<uint64_t>(run.input.data()), 13), 0x5eed0fc0ffee1234, 8))
    run.fail();
}

TEST(ValueProfile, PassesAComparisonOfAComputedValue) {
  expect_solved(rotated_constant, 60'000, {.value_profile = true});
  const TemporaryFolder folder;
  PuzzleExecutor executor(rotated_constant);
  EXPECT_EQ(fuzz_puzzle(executor, folder.path(), {}, {.runs = 60'000}).runs_to_finding, 0);
}

TEST(ProgramStrings, AreShortTerminatedAndNeitherSentencesNorFormats) {
  using namespace std::string_view_literals;
  constexpr auto kData =
      "GET \0ab\0cannot open it\0port %d\0\x01\x02keep-alive\0unended\xff"
      "a-string-that-is-too-long-for-a-keyword\0tail"sv;
  std::vector<std::string_view> found;
  for (const ByteView text : keyword_strings_in(bytes_of(kData))) found.push_back(text_of(text));
  EXPECT_THAT(found, testing::ElementsAre("GET ", "keep-alive"));
}

TEST(ProgramStrings, ReachAKeywordThatIsNeverCompared) {
  SearchOptions options;
  for (int i = 0; i < 200; ++i) options.program_strings.push_back(to_bytes(hex64(mix64(i))));
  expect_solved(
      [](PuzzleRun& run) {
        if (text_of(run.input).starts_with(hex64(mix64(77)))) run.fail();
      },
      30'000, options);
}

TEST(Bandit, LeansTowardsAnArmThatPaysAndGivesNoneUp) {
  Bandit bandit({1, 1, 1, 1});
  Rng rng(1);
  std::array<int, 4> picks{};
  for (int i = 0; i < 10'000; ++i) {
    const size_t arm = bandit.pick(rng);
    bandit.record(Bandit::ArmSet{1} << arm, arm == 2 && rng.one_in(20) ? 1 : 0);
    ++picks[arm];
    ASSERT_THAT(bandit.pick(rng, 0b1001), testing::AnyOf(0, 3));
  }
  EXPECT_GT(picks[2], 5'000);
  EXPECT_GT(std::ranges::min(picks), 500);
}

TEST(CustomMutator, TakesOnlyWholeMutantsFromAReply) {
  using namespace std::string_literals;
  Outcome outcome;
  add_record(outcome, REPRISE_RECORD_MUTATORS, "\1\0\0\0"s);
  add_record(outcome, REPRISE_RECORD_MUTANT, "ok");
  add_record(outcome, REPRISE_RECORD_MUTANT, "cut short");
  outcome.records.pop_back();
  EXPECT_THAT(CustomMutator::mutants_in(outcome), testing::ElementsAre(to_bytes("ok")));
  outcome.verdict = Verdict::crash;
  EXPECT_THAT(CustomMutator::mutants_in(outcome), testing::IsEmpty());
}

}  // namespace
}  // namespace reprise
