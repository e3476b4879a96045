#include "triage/minimizer.h"

#include <gmock/gmock.h>

namespace reprise {
namespace {

constexpr uint64_t kLoopSite = 0x1000;

/// A program that arrives at kLoopSite once for each byte, and fails if it is switched at an 'R'.
Attempt race_at_r(const Testcase& testcase) {
  Attempt trial{false, {testcase.input.size(), {kLoopSite, REPRISE_EVENT_EDGE}}};
  for (const Switch& change : testcase.schedule.switches) {
    const bool fires = change.at.site == kLoopSite && change.at.hit <= testcase.input.size();
    trial.same_fault |= fires && testcase.input[change.at.hit - 1] == 'R';
  }
  return trial;
}

TEST(Minimizer, RemovesEverythingThatDoesNotMatter) {
  const Fault needed{REPRISE_FAIL_FSYNC, {5, 1}};
  const Testcase large{to_bytes(std::string(300, 'x') + "bug" + std::string(500, 'y')),
                       {{{7, 1}}, {{{1, 1}, 10}, {{2, 4}}}},
                       {{REPRISE_KILL}, needed, {REPRISE_KILL}},
                       77};
  const auto run = [&](const Testcase& testcase) {
    return Attempt{text_of(testcase.input).find("bug") != std::string::npos &&
                   std::ranges::count(testcase.faults, needed) == 1};
  };
  EXPECT_EQ(minimize(large, {run}), (Testcase{to_bytes("bug"), {}, {needed}}));
}

TEST(Minimizer, ReaimsASwitchWhenInputBeforeItGoes) {
  const Testcase large{to_bytes("....................R...."), {{}, {{{kLoopSite, 21}, 100}}}};
  EXPECT_EQ(minimize(large, {race_at_r}), (Testcase{to_bytes("R"), {{}, {{{kLoopSite, 1}}}}}));
}

TEST(Minimizer, ReaimsByEventsWhenOnlyLargeStepsAreOffered) {
  const Testcase large{to_bytes("..........R"), {{}, {{{kLoopSite, 11}}}}};
  MinimizerHooks hooks{race_at_r};
  hooks.reductions = [](ByteView) { return std::vector<Bytes>{to_bytes(".R")}; };
  EXPECT_EQ(minimize(large, hooks), (Testcase{to_bytes(".R"), {{}, {{{kLoopSite, 2}}}}}));
}

TEST(Minimizer, StopsWhenToldWithATestcaseThatStillFails) {
  int runs = 0;
  const auto counted = [&](const Testcase& testcase) {
    ++runs;
    return race_at_r(testcase);
  };
  const Testcase large{to_bytes("R" + std::string(1000, '.')), {{}, {{{kLoopSite, 1}}}}};
  const Testcase result = minimize(large, {counted, [&] { return runs < 5; }});
  EXPECT_EQ(runs, 5);
  EXPECT_TRUE(race_at_r(result).same_fault);
  EXPECT_LT(result.input.size(), large.input.size());
}

}  // namespace
}  // namespace reprise
