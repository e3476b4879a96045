#include "base/unfinished.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace reprise {
namespace {

std::ptrdiff_t entries_in(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

/// Runs `work` in a child, which `work` ends with SIGKILL.
void in_killed_child(const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child == 0) {
    work();
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  ASSERT_TRUE(WIFSIGNALED(status));
}

TEST(UnfinishedFile, AKillInMidWriteLeavesTheOldFileAndNothingElse) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "file";
  write_file(path, bytes_of("old"));
  in_killed_child([&] {
    UnfinishedFile file(path);
    file.append(bytes_of("half of the n"));
    ::raise(SIGKILL);
  });
  remove_abandoned_work(folder.path());
  EXPECT_EQ(read_text_file(path), "old");
  EXPECT_EQ(entries_in(folder.path()), 1);
}

TEST(UnfinishedFile, ReplacesAFileAndTakesItsMode) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "new/folder/file";
  write_file(path, bytes_of("old"));
  write_file(path, bytes_of("new"), 0700);
  EXPECT_EQ(read_text_file(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
  EXPECT_EQ(entries_in(path.parent_path()), 1);
}

TEST(TemporaryFolder, ClearsAwayThoseOfTheDeadButNotOfTheLiving) {
  const TemporaryFolder parent;
  const TemporaryFolder living(parent.path());
  write_file(parent.path() / ".mine", {});
  in_killed_child([&] {
    const TemporaryFolder doomed(parent.path());
    write_file(doomed.path() / "a/b", bytes_of("work"));
    ::raise(SIGKILL);
  });
  EXPECT_EQ(entries_in(parent.path()), 3);
  const TemporaryFolder next(parent.path());
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(parent.path()), {}),
              testing::UnorderedElementsAre(living.path(), next.path(), parent.path() / ".mine"));
}

TEST(CopyWholeFile, WorksBetweenFileSystemsAndSharesNoDamage) {
  const TemporaryFolder folder;
  copy_whole_file("/proc/self/cmdline", folder.path() / "first");
  copy_whole_file(folder.path() / "first", folder.path() / "second");
  fs::resize_file(folder.path() / "first", 1);
  EXPECT_EQ(read_file(folder.path() / "second"), read_file("/proc/self/cmdline"));
}

}  // namespace
}  // namespace reprise
