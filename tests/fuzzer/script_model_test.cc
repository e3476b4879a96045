#include "fuzzer/mutators/script_model.h"

#include <set>

#include "base/error.h"
#include "protocols/models/script_grammar.h"
#include "tests/fuzzer/protocol_fixture.h"

namespace reprise {
namespace {

constexpr std::string_view kBankGrammar = R"(
<user> = ann ben
<memo> = rent ...
open <user>
pay <user> to <user> <-5..100000> &
write <memo>
)";

TEST(ScriptModel, MakesOnlyLinesOfTheGrammarAndReachesAllOfIt) {
  const ScriptGrammar grammar(kBankGrammar);
  const auto model = make_script_model(kBankGrammar);
  ToyTools toy;
  toy.tools.max_input_bytes = 300;
  Bytes input = to_bytes("\xff junk\nopen nobody\nopen ann");
  std::set<std::string> words;
  size_t overlaps = 0;
  for (int i = 0; i < 2000; ++i) {
    if (i % 3 == 2) {
      model->splice(input, model->generate(toy.tools), toy.tools);
    } else {
      model->mutate(input, toy.tools);
    }
    ASSERT_LE(input.size(), 300);
    for (const ScriptLine& line : parse_script(text_of(input))) {
      ASSERT_NE(grammar.pattern_of(line), nullptr) << text_of(input);
      ASSERT_TRUE(!line.overlaps || line.words[0] == "pay") << text_of(input);
      overlaps += line.overlaps;
      words.insert(line.words.begin(), line.words.end());
    }
  }
  EXPECT_GT(overlaps, 0);
  EXPECT_THAT(words, testing::IsSupersetOf({"open", "ben", "rent", "-5", "100000"}));
  EXPECT_THAT(words, testing::Contains(testing::HasSubstr("\\x")));
}

TEST(ScriptModel, ChangesAnEndingAndKeepsWhatIsBeforeIt) {
  const std::string start = "# as a user wrote it\nopen  ann\n";
  const auto model = make_script_model(kBankGrammar);
  ToyTools toy;
  std::set<Bytes> results;
  for (int i = 0; i < 200; ++i) {
    Bytes input = to_bytes(start + "open ben\n");
    model->mutate_rest(input, start.size(), bytes_of("write rent\n"), toy.tools);
    ASSERT_TRUE(text_of(input).starts_with(start)) << text_of(input);
    results.insert(input);
  }
  EXPECT_GT(results.size(), 100);
}

TEST(ScriptModel, RefusesABadSeedOrGrammar) {
  const auto says = [](const char* cause) {
    return testing::ThrowsMessage<UsageError>(testing::HasSubstr(cause));
  };
  const auto model = make_script_model(kBankGrammar);
  EXPECT_EQ(model->import_seed(bytes_of("# a comment\npay ann to ben -5 &")).size(), 1);
  EXPECT_THAT([&] { model->import_seed(bytes_of("pay ann to ben -6")); }, says("ben -6"));
  EXPECT_THAT([] { make_script_model("open <user>"); }, says("uses <user>"));
  EXPECT_THAT([] { make_script_model("wait <9..1>"); }, says("uses <9..1>"));
  EXPECT_THAT([] { make_script_model("<user> = ...\nopen <user>"); }, says("no words"));
  EXPECT_THAT([] { make_script_model("<user> = ann"); }, says("no operation"));
}

}  // namespace
}  // namespace reprise
