// An uninstrumented service with many commands, of which the seed names one.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fuzzer/mutators/conversation_model.h"
#include "fuzzer/volleys/additions.h"
#include "fuzzer/volleys/complaint.h"
#include "model/records.h"
#include "protocols/conversation.h"
#include "tests/fuzzer/puzzle_executor.h"

namespace reprise {
namespace {

/// Each command has a block, and one more if it gets the member that its refusal asks for.
class CommandService : public Executor {
 public:
  static constexpr uint32_t kCommands = 100;

  CommandService() : spec_(R"({"protocol": "jsonrpc", "port": 7})") {
    options.target.workload = Workload::for_driver(std::string(spec_.table.source));
    model_ = make_input_model(options.target);
    options.model = model_.get();
    options.watches_programs = true;
    options.seeds.push_back({"seed", {to_bytes("{\"do\": \"command0\"}\n")}});
    for (uint32_t i = 0; i < 20 * kCommands; ++i) {
      options.program_strings.push_back(
          to_bytes(fmt::format("{}{}", i < kCommands ? "command" : "other", i)));
    }
  }

  std::vector<Outcome> run_some(std::span<const Testcase> testcases,
                                const RunOptions& /*options*/) override {
    Outcome outcome;
    std::vector<size_t> starts;
    const Conversation steps =
        parse_conversation(text_of(testcases[0].input), spec_, nullptr, &starts);
    for (size_t i = 0; i < steps.size(); ++i) {
      const auto offset = static_cast<uint32_t>(i == 0 ? 0 : starts[i]);
      if (i > 0) outcome.boundaries.push_back(offset);
      if (!steps[i].has_message()) continue;
      add_record(outcome, REPRISE_RECORD_SENT, "");
      add_record(outcome, REPRISE_RECORD_REPLY, answer(steps[i].message, offset, outcome));
    }
    return {outcome};
  }

  SearchOptions options;

 private:
  std::string answer(const std::string& message, uint32_t offset, Outcome& outcome) {
    const auto reach = [&](uint32_t block) {
      if (!reached_.insert(block).second) return;
      outcome.new_blocks.push_back(block);
      outcome.new_block_offsets.push_back(offset);
    };
    const Json request = Json::parse(message);
    const auto number = static_cast<uint32_t>(
        to_number(text_after(request["do"].text, "command")).value_or(kCommands) % (kCommands + 1));
    if (number == kCommands) return "error: unknown";
    reach(number);
    const std::string member = fmt::format("secret{}", number * 7919);
    if (!request[member]) return fmt::format("error: '{}' is missing", member);
    reach(kCommands + number);
    return "fine";
  }

  InputSpec spec_;
  std::unique_ptr<InputModel> model_;
  std::set<uint32_t> reached_;
};

TEST(Volleys, FindTheOtherCommandsAndWhatEachAsksFor) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    for (const bool feedback : {true, false}) {
      const TemporaryFolder folder;
      CommandService service;
      service.options.random_seed = seed;
      service.options.feedback = feedback;
      const uint64_t blocks =
          fuzz_puzzle(service, folder.path(), service.options, {.runs = 150}).blocks;
      EXPECT_EQ(blocks > 3 * CommandService::kCommands / 2, feedback) << seed << ": " << blocks;
    }
  }
}

TEST(Additions, FollowTheSyntaxOfTheMessage) {
  const auto all_with = [](const std::string& message, std::string_view name) {
    std::set<std::string> results;
    Rng rng(1);
    for (int i = 0; i < 200; ++i) {
      const auto [at, text] = add_field(message, name, "v", rng);
      results.insert(std::string(message).insert(at, text));
    }
    return results;
  };
  using testing::Contains;
  EXPECT_THAT(all_with(R"({"a": {}})", "n"), Contains(R"({"a": {"n": "v"}})"));
  EXPECT_THAT(all_with("<a><b/></a>", "string(./c/d/@e)"),
              Contains("<a><b/><c><d e='v'></d></c></a>"));
  EXPECT_THAT(
      all_with("GET /?a=1 HTTP/1.1\r\n\r\n", "n"),
      testing::ElementsAre("GET /?a=1 HTTP/1.1\r\nn: v\r\n\r\n", "GET /?a=1&n=v HTTP/1.1\r\n\r\n"));
  EXPECT_THAT(all_with("MAIL a\r\n", "n"), testing::ElementsAre("MAIL a n\r\n", "MAIL a n=v\r\n"));
}

TEST(Complaint, TellsBlamedNamesFromMissingOnes) {
  const Reply refusal{.text = R"(no 'disk.size' here, give \"mode\")", .is_refusal = true};
  const Complaint complaint(bytes_of("make size=1"), refusal);
  EXPECT_EQ(complaint.blamed, Words{"size"});
  EXPECT_EQ(complaint.wanted, Words{"mode"});
  EXPECT_TRUE(complaint.is_answered_by(bytes_of("make"), {4, 0}));
  EXPECT_FALSE(complaint.is_answered_by(bytes_of("take size=1"), {0, 1}));
}

TEST(EditTraits, LookPastALengthThatWasMended) {
  const std::string_view mutant = "Length: 12\r\n\r\nname=longest";
  const Extent change = changed_extent(bytes_of("Length: 6\r\n\r\nname=x"), bytes_of(mutant));
  EXPECT_EQ(mutant.substr(change.start, change.size), "longest");
}

TEST(Domains, NoneFloodsTheCorpus) {
  struct Chatter : Executor {
    std::vector<Outcome> run_some(std::span<const Testcase> /*testcases*/,
                                  const RunOptions& /*options*/) override {
      return {{.features = {kFirstToldFeature + 8 * ++runs}}};
    }
    uint32_t runs = 0;
  } service;
  const TemporaryFolder folder;
  const Statistics statistics =
      fuzz_puzzle(service, folder.path(), {.watches_programs = true}, {.runs = 2000});
  EXPECT_EQ(statistics.edges, 2000);
  EXPECT_LT(statistics.entries, 80);
}

}  // namespace
}  // namespace reprise
