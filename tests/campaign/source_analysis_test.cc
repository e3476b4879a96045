#include "autoharness/analysis/program.h"
#include "autoharness/build/compiler_calls.h"
#include "autoharness/material/seeds.h"
#include "tests/campaign/source_repository.h"

namespace reprise::source {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

using SourceAnalysisTest = RepositoryTest;

TEST(CompilerCallsTest, KeepsOnlyFlagsThatDecideWhatTheSourceMeans) {
  const std::vector<CompilerCall> calls = parse_compile_commands(R"([{"directory": "/src/x/build",
    "command": "cc -DA=\"b c\" -D NDEBUG -I ../inc -isystem/usr/include/y -O3 -fplugin=evil.so -Xclang -Dload -std=c99 -o a.c -c ../lib/b.c"}])");
  ASSERT_EQ(calls.size(), 1);
  const std::vector<facts::Unit> units = units_of(calls[0], "/src/x");
  ASSERT_EQ(units.size(), 1);
  EXPECT_EQ(units[0].file(), "lib/b.c");
  EXPECT_THAT(units[0].flags(),
              ElementsAre("-DA=b c", "-Iinc", "-isystem/usr/include/y", "-std=c99"));
}

TEST_F(SourceAnalysisTest, RanksByWhereInputGoesAndNotByNameOrSize) {
  add_files({{"sample.h", R"(
int parse_nothing(const char *s, int n, int mode);
int f(const char *s, int n);
int g(const char *s);
)"},
             {"sample.c", R"(
#include "sample.h"
static int table[9];
static int busy(int m) {
  for (int i = 0; i < m; ++i) if (table[i] > table[m] && table[m - i] < m) table[i] = table[m];
  return m > 4 ? table[m] : m > 2 ? table[m - 1] : table[m + 1];
}
int parse_nothing(const char *s, int n, int mode) { return busy(mode) + (n > 0 ? 1 : s[0]); }
static int deep(const char *p) { return p[0] == 'x' ? p[1] : p[0] == 'y' ? p[2] : 0; }
struct state { const char *at; };
static int middle(struct state *state) { return *state->at == '(' ? deep(state->at) : 0; }
int f(const char *s, int n) { struct state state; state.at = s + n; return middle(&state); }
static const char *cursor;
static int next(void) { return *cursor == ' ' ? cursor[1] : cursor[0] == '#' ? cursor[2] : 0; }
int g(const char *s) { cursor = s; return next(); }
)"}});
  const proto::SourceAnalysis analysis = analyse();
  EXPECT_EQ(analysis.build_system(), "sources");
  EXPECT_THAT(names_in(analysis), ElementsAre("f", "g", "parse_nothing"));
  EXPECT_THAT(analysis.functions(0).reasons(),
              Contains("input flows into 3 functions, 2 calls deep"));
  EXPECT_THAT(analysis.functions(1).reasons(),
              Contains("input flows into 2 functions, 1 call deep"));
}

TEST_F(SourceAnalysisTest, FollowsInputThroughALentBufferAndAFunctionPointer) {
  add_files({{"sample.h", R"(
struct machine { char *room; int (*state)(const char *); int (*other)(const char *, int); };
void start(struct machine *m);
int feed(struct machine *m, const char *s, int n);
)"},
             {"states.c", R"(
#include "sample.h"
static int first(const char *p) { return p[0] == 'x' ? p[1] : p[0] == 'y' ? p[2] : 0; }
static int of_another_type(const char *p, int n) { return p[0] == 'x' ? p[n] : 0; }
static int never_pointed_to(const char *p) { return p[0] == 'x' ? p[1] : 0; }
void start(struct machine *m) { m->state = first; m->other = of_another_type; }
)"},
             {"sample.c", R"(
#include <string.h>
#include "sample.h"
static char *lend(struct machine *m) { return m->room; }
static int step(struct machine *m) { return m->state(m->room); }
int feed(struct machine *m, const char *s, int n) {
  char *room = lend(m);
  memcpy(room, s, n);
  return step(m);
}
)"}});
  const proto::SourceAnalysis analysis = analyse();
  ASSERT_THAT(names_in(analysis), ElementsAre("feed"));
  EXPECT_THAT(analysis.functions(0).reasons(),
              Contains("input flows into 4 functions, 2 calls deep"));
}

TEST_F(SourceAnalysisTest, FindsTheBuildInTheFolderThatHoldsTheLibrary) {
  const std::string source = "int NAME(const char *s) { return *s ? s[1] : 0; }\n";
  add_files({{"my lib/Makefile", "all:\n\t$(CC) -DNAME=named_by_make -c a.c\n"},
             {"my lib/a.c", source},
             {"tests/Makefile", "all:\n\t$(error the wrong folder)\n"},
             {"tests/a.c", source},
             {"tests/b.c", source}});
  EXPECT_THAT(names_in(analyse()), ElementsAre("named_by_make"));
  add_files({{"my lib/CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.13)
project(sample C)
add_library(sample a.c)
target_compile_definitions(sample PRIVATE NAME=named_by_cmake)
)"}});
  EXPECT_THAT(names_in(analyse()), ElementsAre("named_by_cmake"));
}

TEST_F(SourceAnalysisTest, RunsConfigureWithTheInterpreterThatItNames) {
  add_files({{"configure", "#!/usr/bin/make -f\nall:\n\techo -DNAME=configured >flags\n"},
             {"Makefile", "all:\n\t$(CC) $$(cat flags) -c a.c\n"},
             {"a.c", "int NAME(const char *s) { return *s ? s[1] : 0; }\n"}});
  fs::permissions(repository_ / "configure", fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(names_in(analyse()), ElementsAre("configured"));
}

TEST_F(SourceAnalysisTest, LearnsFromMakeWhatAFailedScriptNeverCompiled) {
  const std::string source = "int NAME(const char *s) { int unused; return *s ? s[1] : 0; }\n";
  add_files({{"build.sh", "$CC -Wall -Werror -DNAME=a -c a.c\n$CC -DNAME=b -c b.c\nexit 1\n"},
             {"a.c", source},
             {"b.c", source},
             {"c.c", source}});
  const proto::SourceAnalysis analysis = analyse();
  EXPECT_EQ(analysis.build_system(), "build.sh");
  EXPECT_THAT(names_in(analysis), UnorderedElementsAre("a", "b"));
  add_files({{"Makefile", "all:\n\t$(CC) -DNAME=c -c c.c\n"}});
  EXPECT_THAT(names_in(analyse()), UnorderedElementsAre("a", "b", "c"));
}

TEST_F(SourceAnalysisTest, RunsACMakeBuildThatGeneratesAHeader) {
  add_files(
      {{"CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.13)
project(sample C)
add_custom_command(OUTPUT made.h COMMAND echo "#define kMark 7" > made.h VERBATIM)
add_library(sample SHARED a.c made.h)
target_include_directories(sample PRIVATE ${CMAKE_BINARY_DIR})
target_compile_definitions(sample PRIVATE NAME=named_by_cmake)
target_link_libraries(sample m)
)"},
       {"a.c", "#include \"made.h\"\nint NAME(const char *s) { return *s ? s[1] : kMark; }\n"},
       {"other_platform.c", "int unused(const char *s) { return *s ? s[1] : 0; }\n"}});
  const proto::SourceAnalysis analysis = analyse();
  EXPECT_EQ(analysis.build_system(), "cmake");
  EXPECT_THAT(analysis.notes(), ElementsAre());
  EXPECT_THAT(names_in(analysis), ElementsAre("named_by_cmake"));
  EXPECT_THAT(Program::load(work_).facts().libraries(), ElementsAre("-lm"));
}

TEST_F(SourceAnalysisTest, FallsBackFromABrokenBuildToCompileCommands) {
  add_files({{"Makefile", "all:\n\t$(error needs a tool)\n"},
             {"compile_commands.json", R"([{"directory": "/elsewhere/sample/out",
                "arguments": ["cc", "-DNAME=from_json", "-c", "../src/a.c"]}])"},
             {"src/a.c", "int NAME(const char *s) { return *s ? s[1] : 0; }\n"}});
  const proto::SourceAnalysis analysis = analyse();
  EXPECT_THAT(analysis.notes(), ElementsAre(HasSubstr("needs a tool")));
  EXPECT_THAT(names_in(analysis), ElementsAre("from_json"));
}

TEST_F(SourceAnalysisTest, CannotIncludeAFileOfTheHost) {
  write_file(folder_.path() / "private.h", bytes_of("#define NAME leaked\n"));
  add_files({{"a.c", "#include \"" + (folder_.path() / "private.h").string() +
                         "\"\nint NAME(const char *s) { return *s ? s[1] : 0; }\n"}});
  EXPECT_THAT(names_in(analyse()), ElementsAre("NAME"));
  options_.set_trusted(true);
  EXPECT_THAT(names_in(analyse()), ElementsAre("leaked"));
}

TEST_F(SourceAnalysisTest, LeavesOutAddressSanitizerWhereStacksAreSwitched) {
  add_files(
      {{"a.c", "#include <ucontext.h>\nvoid hop(ucontext_t *a) { swapcontext(a, a + 1); }\n"}});
  EXPECT_EQ(analyse().sanitizers(), "undefined");
  options_.set_sanitizers("address -fplugin=x");
  EXPECT_THAT(refusal_of([&] { analyse(); }), HasSubstr("no list of sanitizers"));
}

TEST_F(SourceAnalysisTest, RefusesARepositoryWithNoCode) {
  add_files({{"main.py", ""}});
  EXPECT_EQ(refusal_of([&] { analyse(); }), "sample has no C or C++ files");
}

TEST_F(SourceAnalysisTest, TakesSeedsFromTestDataAndTests) {
  add_files(
      {{"tests/data/a.txt", "text"},
       {"tests/data/b.toml", "own format"},
       {"tests/data/copy.txt", "text"},
       {"tests/CMakeLists.txt", "add_test()"},
       {"notes.txt", "no test data"},
       {"tests/test.c", R"(t(toml_parse("[a]\n" "b=\"c\"\x01"), "a message"); // "<x><y/>")"}});
  EXPECT_THAT(find_seeds(repository_, "sample", "toml_parse", "toml_parse"),
              ElementsAre("own format", "text", "[a]\nb=\"c\"\x01"));
}

}  // namespace
}  // namespace reprise::source
