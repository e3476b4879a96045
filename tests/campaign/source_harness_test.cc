#include <httplib.h>

#include <thread>

#include "autoharness/build/sandbox.h"
#include "autoharness/json.h"
#include "tests/campaign/source_repository.h"

namespace reprise::source {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class HarnessTest : public RepositoryTest {
 protected:
  proto::HarnessSet generate(const Words& functions, const std::string& key = "") {
    options_.mutable_functions()->Add(functions.begin(), functions.end());
    return generate_harnesses(work_, analyse(), options_, key);
  }

  /// By function.
  template <typename Harnesses>
  static std::map<std::string, std::string> notes_of(const Harnesses& harnesses) {
    std::map<std::string, std::string> notes;
    for (const proto::Harness& each : harnesses) {
      notes[each.function()] = join({each.notes().begin(), each.notes().end()}, "\n");
    }
    return notes;
  }

  std::string text_of_harness(const proto::Harness& harness) const {
    return read_text_file(work_ / "build/sample" / harness.file());
  }
};

TEST_F(HarnessTest, ReachesTheBugBehindEachShapeOfInterface) {
  copy_sample("shapes");
  std::map<std::string, std::string> sites = {{"shape_reader_set_input", "shape_reader_parse"}};
  for (const char* name : {"shape_string", "shape_range", "shape_enum", "shape_struct",
                           "shape_output", "shape_file", "shape_callback", "shape_session_feed"}) {
    sites[name] = name;
  }
  Words functions = {"shape_sound"};
  for (const auto& [function, site] : sites) functions.push_back(function);
  const proto::HarnessSet set = generate(functions);
  auto notes = notes_of(set.harnesses());
  ASSERT_EQ(notes.size(), functions.size()) << set.DebugString();
  EXPECT_EQ(notes["shape_sound"], "");
  for (const auto& [function, site] : sites) {
    EXPECT_THAT(notes[function],
                AllOf(HasSubstr("heap-buffer-overflow in " + site), Not(HasSubstr("Mended"))));
  }
  const auto feed = std::ranges::find(set.harnesses(), "shape_session_feed", &proto::Harness::name);
  EXPECT_THAT(text_of_harness(*feed), HasSubstr("shape_session_close("));
}

TEST_F(HarnessTest, TriesNullForAnOptionalNameAndClaimsNoBytesThatItNeverGave) {
  add_files({{"sample.h", R"(
struct reader;
struct reader *reader_create(const char *encoding);
int reader_parse(struct reader *r, const char *s, int len);
int reader_parse_in_place(struct reader *r, int len);
)"},
             {"sample.c", R"(
#include <stdlib.h>
#include "sample.h"
struct reader { int knows_encoding; char *room; };
struct reader *reader_create(const char *encoding) {
  struct reader *r = calloc(1, sizeof *r);
  r->knows_encoding = !encoding || encoding[0] == 'U';
  return r;
}
int reader_parse_in_place(struct reader *r, int len) {
  int n = 0;
  for (int i = 0; i < len; ++i) n += r->room[i] == '<' ? r->room[i + 1] : r->room[i] == '&' ? r->room[i + 2] : r->room[i] == ';' ? r->room[i + 3] : 0;
  return n;
}
int reader_parse(struct reader *r, const char *s, int len) {
  if (r->knows_encoding && len > 4 && s[0] == '<') r->knows_encoding = s[len];
  return 0;
}
)"}});
  const proto::HarnessSet set = generate({"reader_parse"});
  EXPECT_THAT(notes_of(set.harnesses())["reader_parse"],
              AllOf(HasSubstr("heap-buffer-overflow in reader_parse"), Not(HasSubstr("Mended"))));
  EXPECT_THAT(text_of_harness(set.harnesses(0)), Not(HasSubstr("in_place")));
}

TEST_F(HarnessTest, CallsCxxAndCatchesItsExceptions) {
  copy_sample("classes");
  options_.set_sanitizers("address");
  const proto::HarnessSet set = generate({"from_string", "from_stream", "feed", "Document"});
  ASSERT_EQ(set.harnesses_size(), 4) << set.DebugString();
  for (const auto& [function, notes] : notes_of(set.harnesses())) {
    EXPECT_THAT(notes, HasSubstr("heap-buffer-overflow")) << function;
  }
  EXPECT_THAT(refusal_of([&] { generate({"hidden"}); }), HasSubstr("has no function hidden"));
}

TEST_F(HarnessTest, MendsOrDropsAHarnessThatBreaksARule) {
  copy_sample("rules");
  const proto::HarnessSet set =
      generate({"needs_nul", "needs_some", "needs_room", "needs_output", "needs_licence"});
  auto notes = notes_of(set.harnesses());
  EXPECT_THAT(notes["needs_nul"], HasSubstr("Mended: it ends its buffers with a NUL."));
  EXPECT_THAT(notes["needs_some"], HasSubstr("Mended: it skips the empty input."));
  EXPECT_THAT(notes["needs_room"], HasSubstr("Mended: it leaves room for many results."));
  EXPECT_THAT(notes["needs_output"], HasSubstr("Mended: it leaves out no output."));
  EXPECT_THAT(set.DebugString(), Not(HasSubstr("seems a bug")));
  EXPECT_THAT(notes_of(set.dropped()),
              ElementsAre(testing::Pair("needs_licence", HasSubstr("on nearly any input"))));
}

/// An OpenAI-compatible endpoint that gives its replies in turn.
class ModelStandIn {
 public:
  explicit ModelStandIn(std::vector<std::pair<int, std::string>> replies)
      : replies_(std::move(replies)) {
    server_.Post("/v1/chat/completions", [&](const httplib::Request& request,
                                             httplib::Response& response) {
      const auto& [status, text] = replies_[std::min(requests_.size(), replies_.size() - 1)];
      requests_.push_back(request.get_header_value("Authorization") + "\n" + request.body);
      response.status = status;
      response.set_header("Retry-After", "0");
      response.body = status == 200
                          ? R"({"choices": [{"message": {"content": )" + json_quoted(text) + "}}]}"
                          : R"({"error": {"message": )" + json_quoted(text) + "}}";
    });
    port_ = server_.bind_to_any_port("127.0.0.1");
    thread_ = std::jthread([&] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  ~ModelStandIn() { server_.stop(); }

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_) + "/v1"; }
  const Words& requests() const { return requests_; }

 private:
  std::vector<std::pair<int, std::string>> replies_;
  Words requests_;
  httplib::Server server_;
  int port_ = 0;
  std::jthread thread_;
};

TEST_F(HarnessTest, HasAModelRepairItsHarnessUntilItPasses) {
  const auto answer = [](const std::string& statement) {
    return std::pair(200,
                     "Here:\n```c\n#include \"rules.h\"\n"
                     "int LLVMFuzzerTestOneInput(const char *data, size_t size) {\n" +
                         statement + "\nneeds_licence(data, size);\nreturn 0;\n}\n```\nDone.");
  };
  const ModelStandIn model({{429, "slow down"},
                            answer("undeclared = 1;"),
                            answer(""),
                            answer("needs_licence_unlock(7);")});
  copy_sample("rules");
  options_.set_model_url(model.url());
  options_.set_model_name("some-model");
  const proto::HarnessSet set = generate({"needs_licence"}, "sk-hush");
  ASSERT_EQ(set.harnesses_size(), 1) << set.DebugString();
  EXPECT_EQ(set.harnesses(0).origin(), "model");
  EXPECT_THAT(text_of_harness(set.harnesses(0)), HasSubstr("needs_licence_unlock(7);"));
  ASSERT_EQ(model.requests().size(), 4);
  EXPECT_THAT(model.requests()[1], AllOf(HasSubstr("Bearer sk-hush\n"), HasSubstr("some-model"),
                                         HasSubstr("must have been called")));
  EXPECT_THAT(model.requests()[2], HasSubstr("undeclared identifier"));
  EXPECT_THAT(model.requests()[3], HasSubstr("misuses the library"));
}

TEST_F(HarnessTest, FallsBackOnTypesAndHidesTheKeyIfTheModelFails) {
  const ModelStandIn model({{401, "the key sk-hush is wrong"}});
  add_files({{"one.h", R"(
#include <string.h>
int one_count(const char *text);
#ifdef ONE_IMPLEMENTATION
int one_count(const char *text) { return text[0] && text[1] ? strcmp(text + 2, "keyword") : 0; }
#endif
)"}});
  options_.set_model_url(model.url());
  const proto::HarnessSet set = generate({}, "sk-hush");
  ASSERT_EQ(set.harnesses_size(), 1) << set.DebugString();
  EXPECT_EQ(set.harnesses(0).origin(), "generated");
  EXPECT_THAT(set.harnesses(0).notes(), ElementsAre(HasSubstr("status 401: the key *** is wrong")));

  const proto::BuiltTargets built = build_targets(work_, set, options_);
  ASSERT_EQ(built.targets_size(), 1) << built.DebugString();
  add_material(work_, built.targets(0));
  EXPECT_EQ(read_text_file(work_ / "targets/one_count/dictionary"), "\"keyword\"\n");
}

constexpr const char* kOwnHarness = R"(
#include <stddef.h>
int check(const char *text, size_t size);
int LLVMFuzzerTestOneInput(const char *data, size_t size) { return check(data, size); }
)";
constexpr const char* kCheckedLibrary = R"(
#include <stddef.h>
int check(const char *text, size_t size) { return size > 0 && text[0] == '!' ? text[size] : 0; }
)";

TEST_F(HarnessTest, TakesTheFuzzersOfABuildScriptAsTheyAre) {
  add_files({{"check.c", kCheckedLibrary}, {"fuzz/entry.c", kOwnHarness}, {"build.sh", R"(
$CC $CFLAGS -c $SRC/sample/check.c -o $WORK/check.o
cd fuzz
$CC $CFLAGS entry.c $WORK/check.o $LIB_FUZZING_ENGINE -o $OUT/check_fuzzer
echo 'word="given"' >$OUT/check_fuzzer.dict
printf '[libfuzzer]\nmax_len = 77\n' >$OUT/check_fuzzer.options
printf given >seed && cmake -E tar cf $OUT/check_fuzzer_seed_corpus.zip --format=zip seed
)"}});
  const proto::HarnessSet set = generate({});
  ASSERT_EQ(set.harnesses_size(), 1) << set.DebugString();
  EXPECT_EQ(set.harnesses(0).origin(), "existing");

  // The work folder moves between steps, and the target's folder after them.
  fs::rename(work_, folder_.path() / "moved");
  work_ = folder_.path() / "moved";
  const proto::BuiltTargets built = build_targets(work_, set, options_);
  ASSERT_EQ(built.targets_size(), 1) << built.DebugString();
  EXPECT_EQ(built.targets(0).coverage_build(), "coverage.toml");
  EXPECT_EQ(add_material(work_, built.targets(0)).seeds(), 1);
  const fs::path target = folder_.path() / "target";
  fs::rename(work_ / built.targets(0).folder(), target);
  fs::remove_all(work_);
  EXPECT_THAT(list_files(target / "source"), ElementsAre("check.c", "fuzz/entry.c"));
  EXPECT_EQ(read_text_file(target / "dictionary"), "\"given\"\n");
  EXPECT_THAT(read_text_file(target / "target.toml"), HasSubstr("max_input_bytes = 77\n"));

  write_file(target / "input", bytes_of("!"));
  const CommandResult run =
      run_command({.command = {reprise_program(), "run", target, target / "input"}});
  EXPECT_THAT(run.output, HasSubstr("heap-buffer-overflow in check at check.c:3")) << run.errors;
}

TEST_F(HarnessTest, RefusesAProgramThatWouldPutAHostFileInAReport) {
  const fs::path secret = folder_.path() / "private.c";
  write_file(secret, bytes_of("secret"));
  add_files({{"check.c", kCheckedLibrary},
             {"fuzz/honest.c", kOwnHarness},
             {"fuzz/nosy.c", "#line 1 \"" + secret.string() + "\"" + kOwnHarness}});
  const proto::BuiltTargets built = build_targets(work_, generate({}), options_);
  ASSERT_EQ(built.targets_size(), 1) << built.DebugString();
  EXPECT_EQ(built.targets(0).folder(), "targets/honest");
  EXPECT_THAT(notes_of(built.failed())[""], HasSubstr("outside the repository and the sandbox"));
}

}  // namespace
}  // namespace reprise::source
