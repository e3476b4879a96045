// Services that only answer, with no coverage at all: the order of requests is all there is.

#include <gmock/gmock.h>

#include "fuzzer/mutators/conversation_model.h"
#include "fuzzer/sequences/transcript.h"
#include "model/records.h"
#include "tests/fuzzer/puzzle_executor.h"

namespace reprise {
namespace {

/// Crashes after the six steps a to f. A step out of turn is refused, and x, y and z start over.
class Ladder : public Executor {
 public:
  explicit Ladder(uint64_t request_ns) : request_ns_(request_ns) {
    options.target.workload = Workload::for_driver(R"({"protocol": "lines", "port": 7})");
    model_ = make_input_model(options.target);
    options.model = model_.get();
    for (const char verb : std::string_view("abcdefxyz")) {
      options.seeds.push_back({{verb}, {{static_cast<uint8_t>(verb), '\n'}}});
    }
  }

  std::vector<Outcome> run_some(std::span<const Testcase> testcases,
                                const RunOptions& /*options*/) override {
    Outcome outcome;
    char next = 'a';
    for (const Bytes& message : model_->messages(testcases.front().input)) {
      const char verb = message.size() == 2 ? static_cast<char>(message[0]) : '?';
      const bool starts_over = verb >= 'x' && verb <= 'z';
      outcome.busy_ns += request_ns_;
      add_record(outcome, REPRISE_RECORD_SENT, "request");
      add_record(outcome, REPRISE_RECORD_REPLY, verb == next || starts_over ? "OK" : "ERR");
      next = starts_over ? 'a' : static_cast<char>(next + (verb == next));
      if (next == 'g') outcome.verdict = Verdict::crash;
    }
    longest_ns = std::max(longest_ns, outcome.busy_ns);
    return {outcome};
  }

  SearchOptions options;
  uint64_t longest_ns = 0;

 private:
  uint64_t request_ns_;
  std::unique_ptr<InputModel> model_;
};

TEST(Sequences, ClimbSixStepsThatChanceNeedsHundredsOfRunsFor) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    const TemporaryFolder folder;
    Ladder ladder(1000);
    ladder.options.random_seed = seed;
    const FuzzLimits limits{.runs = 200, .until_finding = true};
    EXPECT_NE(fuzz_puzzle(ladder, folder.path(), ladder.options, limits).runs_to_finding, 0)
        << seed;
  }
}

TEST(Sequences, AreNeverSoLongThatASlowServiceSeemsToHang) {
  const TemporaryFolder folder;
  Ladder ladder(20'000'000);
  fuzz_puzzle(ladder, folder.path(), ladder.options, {.runs = 200});
  EXPECT_LT(ladder.longest_ns, ladder.options.target.timeout_ns);
}

TEST(Transcript, TakesNoGreetingForAReply) {
  Outcome outcome;
  add_record(outcome, REPRISE_RECORD_SENT, "");
  add_record(outcome, REPRISE_RECORD_REPLY, "221 bye");
  add_record(outcome, REPRISE_RECORD_CONNECTED, "");
  add_record(outcome, REPRISE_RECORD_REPLY, "220 hello");
  EXPECT_THAT(replies_in(outcome), testing::ElementsAre(testing::Field(&Reply::code, "221")));
}

TEST(Transcript, GivesEachMessageItsReply) {
  const std::vector<Reply> replies = replies_in(
      {.output =
           "[driver] 0> GET /\nlog[driver] 0< HTTP/1.1 404 Not Found\n[driver] 0> b\n"
           "[driver] 0: no reply\n[driver] 1> c\n[driver] 1< 250-fine\n[driver] 0> d\n[driver] 0< "
           "-ERR\n"});
  using testing::FieldsAre;
  EXPECT_THAT(replies, testing::ElementsAre(
                           FieldsAre("404", "404 Not Found", true), FieldsAre("", "", false),
                           FieldsAre("250", "250-fine", false), FieldsAre("", "-ERR", true)));
}

}  // namespace
}  // namespace reprise
