#include "autoharness/material/seeds.h"
#include "tests/campaign/source_repository.h"

namespace reprise::source {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CheckoutTest : public RepositoryTest {
 protected:
  std::string git(const Words& arguments) const {
    Words command = {"git", "-c", "user.name=Test", "-c", "user.email=test@example.test"};
    append(command, arguments);
    const CommandResult result = run_command({.command = command, .folder = repository_});
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return result.output.substr(0, result.output.find('\n'));
  }

  std::string commit(const std::map<std::string, std::string>& files) const {
    add_files(files);
    git({"init", "--quiet", "--initial-branch=main"});
    git({"add", "--all"});
    git({"commit", "--quiet", "--message=Change"});
    return git({"rev-parse", "HEAD"});
  }

  proto::Checkout fetch(const std::string& url, const std::string& revision = "") const {
    proto::SourceLocation location;
    location.set_url(url);
    location.set_revision(revision);
    return check_out(work_, location);
  }

  Words files() const { return list_files(work_ / "source"); }
};

TEST_F(CheckoutTest, FollowsCommitsBranchesAndUpdates) {
  const std::string url = "file://" + repository_.string();
  const std::string first = commit({{"a.c", "1"}, {"gone.c", ""}});
  const proto::Checkout before = fetch(url);
  EXPECT_EQ(before.name(), "sample");
  EXPECT_EQ(before.commit(), first);

  git({"branch", "old"});
  fs::remove(repository_ / "gone.c");
  const std::string second = commit({{"a.c", "2"}});
  const proto::Checkout after = fetch(url);
  EXPECT_EQ(after.commit(), second);
  EXPECT_NE(after.content_hash(), before.content_hash());
  EXPECT_THAT(files(), ElementsAre("a.c"));

  EXPECT_EQ(fetch(url, "old").content_hash(), before.content_hash());
  EXPECT_EQ(fetch(url, first.substr(0, 10)).commit(), first);
  EXPECT_EQ(check_out_sample("main").commit(), second);
  EXPECT_THAT(refusal_of([&] { fetch(url, "absent"); }), HasSubstr("has no commit"));
}

TEST_F(CheckoutTest, TakesAFolderAsItIsWithoutIgnoredFiles) {
  const std::string head = commit({{"a.c", "1"}, {".gitignore", ".env\n"}});
  add_files({{"a.c", "edited"}, {"new.c", ""}, {".env", "TOKEN=1"}});
  EXPECT_EQ(check_out_sample().commit(), head);
  EXPECT_THAT(files(), ElementsAre(".gitignore", "a.c", "new.c"));
  EXPECT_EQ(read_text_file(work_ / "source/a.c"), "edited");
}

TEST_F(CheckoutTest, UntrackedFilesAreBuiltButAreNoSeeds) {
  fs::create_directories(repository_ / "lib/corpus");
  fs::create_symlink("../notes", repository_ / "lib/corpus/link");
  commit({{"lib/a.c", ""}, {"lib/corpus/public", "tracked"}, {".gitignore", "*.key\n"}});
  add_files({{"lib/corpus/customer", "private"},
             {"lib/corpus/a.key", "ignored"},
             {"lib/notes", "behind a link"},
             {"lib/tests/test_new.c", R"(parse("{\"password\": [1]}");)"}});
  for (const fs::path& top : {repository_, repository_ / "lib"}) {
    fetch(top);
    EXPECT_THAT(files(), testing::Contains(testing::EndsWith("test_new.c")));
    EXPECT_THAT(find_seeds(work_ / "source", "sample", "parse", "parse"), ElementsAre("tracked"));
  }
}

TEST_F(CheckoutTest, LeavesOutItsOwnOutput) {
  add_files({{"a.c", ""}, {"out/.reprise-campaign", ""}, {"out/harness.c", ""}});
  work_ = repository_ / "work";
  EXPECT_EQ(check_out_sample().commit(), "");
  EXPECT_THAT(files(), ElementsAre("a.c"));
}

TEST_F(CheckoutTest, FollowsOnlyLinksThatStayInside) {
  write_file(folder_.path() / "private/key.h", bytes_of("secret"));
  add_files({{"real/a.h", "a"}});
  fs::create_symlink("real/a.h", repository_ / "alias.h");
  fs::create_symlink("real", repository_ / "include");
  fs::create_symlink(".", repository_ / "real/loop");
  fs::create_symlink(folder_.path() / "private/key.h", repository_ / "absolute.h");
  fs::create_symlink("../../private", repository_ / "relative");
  fs::create_symlink("relative/key.h", repository_ / "chained.h");
  commit({});
  for (const char* revision : {"", "main"}) {
    EXPECT_THAT(check_out_sample(revision).notes(), ElementsAre(HasSubstr("4 symbolic links")));
    EXPECT_THAT(files(), ElementsAre("alias.h", "include/a.h", "real/a.h"));
  }
}

TEST_F(CheckoutTest, RunsNothingThatTheRepositoryNames) {
  const fs::path mark = folder_.path() / "ran";
  const fs::path hook = repository_ / ".git/hooks/post-checkout";
  commit({{"a.c", ""}});
  write_file(hook, bytes_of("#!/bin/sh\ntouch " + mark.string() + "\n"), 0755);
  git({"config", "core.fsmonitor", hook});
  check_out_sample();
  check_out_sample("main");
  EXPECT_THAT(refusal_of([&] { fetch("ext::" + hook.string()); }), HasSubstr("not allowed"));
  EXPECT_THAT(refusal_of([&] { check_out_sample("--upload-pack=" + hook.string()); }),
              HasSubstr("is no commit"));
  EXPECT_FALSE(fs::exists(mark));

  git({"status"});
  EXPECT_TRUE(fs::exists(mark)) << "the trap does not work";
}

}  // namespace
}  // namespace reprise::source
