#include "triage/blame.h"

#include <gmock/gmock.h>

#include <set>

#include "base/text.h"
#include "protocols/models/detours.h"
#include "tests/triage/failing_runs.h"

namespace reprise {
namespace {

/// One check, and five ways to break it: `refund` of money that came by `pay` or `gift`; `round`;
/// `move` beside another change; a fault; and `compact`, which only `get` shows.
Outcome play_ledger(const Testcase& testcase) {
  Outcome outcome;
  std::set<std::string> done;
  ScriptLine previous;
  uint32_t offset = 0;
  for (const ScriptLine& line : parse_script(text_of(testcase.input))) {
    if (offset > 0) outcome.boundaries.push_back(offset);
    offset += write_script({line}).size();
    const std::string& name = line.words[0];
    const bool has_money = done.contains("pay") || done.contains("gift");
    outcome.features.push_back(8 * (2 * (name[0] + 128 * name[2]) + (has_money ? 1 : 0)));
    const bool races = previous.overlaps && (name == "move" || previous.words[0] == "move");
    if ((name == "refund" && has_money) || name == "round" || races || !testcase.faults.empty() ||
        (name == "get" && done.contains("compact"))) {
      outcome.verdict = Verdict::logic;
      outcome.cause = Cause::invariant;
      return outcome;
    }
    done.insert(name);
    previous = line;
  }
  return outcome;
}

class Blaming : public testing::Test {
 protected:
  Blame blame(const Testcase& testcase) {
    return blame_script(testcase, play_ledger(testcase),
                        {grammar_, executor_, [](const Outcome&) { return Diagnosis{}; },
                         [&](const std::string& cause) { return cause == known_; }});
  }
  std::string cause_of(const char* script) { return blame({to_bytes(script)}).cause; }

  ScriptGrammar grammar_{"pay &\ngift &\nrefund\nround up <0..9>\nmove &\ncompact\nget\n"};
  ScriptedExecutor executor_{play_ledger};
  std::string known_;
};

TEST_F(Blaming, OneBugReachedInManyWaysIsOneCause) {
  for (const char* script : {"pay\nrefund\n", "get\ngift &\nget\nrefund\nround up 1\n"})
    EXPECT_EQ(cause_of(script), "refund");
  EXPECT_TRUE(is_same_cause(cause_of("get\nmove &\npay\n"), cause_of("gift &\nmove\n")));
  EXPECT_EQ(blame({to_bytes("pay\n"), {}, {{REPRISE_KILL}}}).cause, "a fault");
}

TEST_F(Blaming, OtherBugsAreOtherCauses) {
  EXPECT_EQ(cause_of("pay\nround up 3\nrefund\n"), "round up");
  EXPECT_EQ(cause_of("move &\nmove\n"), "move & move");
  EXPECT_EQ(cause_of("compact\npay\nmove\nget\n"), "compact");
  EXPECT_FALSE(is_same_cause("move & pay", "move"));
  EXPECT_FALSE(is_same_cause("move & pay", "get & gift"));
}

TEST_F(Blaming, ANewCauseIsMinimisedAndAKnownOneCostsNoRun) {
  const Testcase testcase{to_bytes("get\npay\nmove\nget\nget\nrefund\nget\n")};
  EXPECT_EQ(text_of(blame(testcase).testcase.input), "pay\nrefund\n");
  known_ = "refund";
  executor_.runs = 0;
  EXPECT_EQ(blame(testcase).line, "refund\n");
  EXPECT_EQ(executor_.runs, 0);
}

TEST(Detours, LeaveOutWhatAlwaysFailsButNotAlways) {
  Detours detours;
  const Bytes script = to_bytes("pay\nround up 1\nget\n");
  for (int i = 0; i < 8; ++i) {
    detours.note_run(script);
    detours.note_failure(script, "round up 1");
  }
  EXPECT_EQ(text_of(detours.take_retries().at(0)), "pay\nget\n");
  Rng rng(1);
  int whole = 0;
  for (int i = 0; i < 400; ++i) {
    Bytes steered = script;
    detours.steer(steered, {}, rng);
    whole += steered == script;
    EXPECT_THAT(text_of(steered), testing::AnyOf("pay\nget\n", text_of(script)));
    steered = script;
    detours.steer(steered, ByteView(script).first(16), rng);
    EXPECT_EQ(steered, script);
  }
  EXPECT_THAT(whole, testing::AllOf(testing::Gt(0), testing::Lt(60)));
}

}  // namespace
}  // namespace reprise
