#include "triage/finding_store.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/triage/failing_runs.h"
#include "triage/stored_finding.h"

namespace reprise {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Outcome crash_by_first_byte(const Testcase& testcase) {
  if (testcase.input.at(0) == 'a') return killed_by(SIGSEGV, reprise_own_state(), "\xff\"\n");
  return killed_by(SIGSEGV, reprise_own_state());
}

class Findings : public testing::Test {
 protected:
  Findings() { write_file(source_.snapshot_file, bytes_of("the snapshot")); }

  FindingStore::Entry add(FindingStore& store, const char* input) {
    const Testcase testcase{to_bytes(input), {{{8, 2}}, {{{0x1234, 3}, 50}}}, {{REPRISE_KILL}}, 9};
    return store.add(testcase, crash_by_first_byte(testcase), executor_);
  }

  fs::path exported() {
    FindingStore store(output_, source_);
    StoredFinding(add(store, "a").folder).export_to(folder_.path() / "exported");
    return folder_.path() / "exported";
  }

  TemporaryFolder folder_;
  fs::path output_ = folder_.path() / "out";
  FindingSource source_{{.name = "demo"}, folder_.path() / "cached", "0123", "/"};
  ScriptedExecutor executor_{crash_by_first_byte};
};

TEST_F(Findings, RepeatsRunNothingAndAreKnownAfterAResume) {
  FindingStore store(output_, source_);
  const FindingStore::Entry first = add(store, "a1");
  EXPECT_TRUE(first.is_new);
  EXPECT_EQ(add(store, "a2").id, first.id);
  EXPECT_EQ(executor_.runs, 1);
  EXPECT_TRUE(add(store, "b").is_new);

  FindingStore resumed(output_, source_);
  EXPECT_EQ(resumed.size(), 2);
  EXPECT_FALSE(add(resumed, "a3").is_new);
  EXPECT_EQ(read_text_file(first.folder / "input"), "a1");
}

TEST_F(Findings, JsonIsValidWhateverTheGuestSaid) {
  FindingStore store(output_, source_);
  const Outcome outcome{
      .verdict = Verdict::logic, .cause = Cause::invariant, .message = "\xff\"\n"};
  ScriptedExecutor executor([&](const Testcase&) { return Outcome(outcome); });
  EXPECT_THAT(read_text_file(store.add({}, outcome, executor).folder / "finding.json"),
              HasSubstr("\"detail\": \"\xef\xbf\xbd\\\"\\n\""));
}

TEST_F(Findings, AnExportNeedsNeitherTheFolderNorTheCache) {
  const fs::path file = exported();
  fs::remove_all(output_);
  fs::remove(source_.snapshot_file);
  const StoredFinding finding(file);
  EXPECT_TRUE(is_stored_finding(file));
  EXPECT_EQ(read_text_file(finding.snapshot_file()), "the snapshot");
  EXPECT_EQ(finding.testcase().schedule.switches.at(0), (Switch{{0x1234, 3}, 50}));
  EXPECT_EQ(finding.testcase().entropy, 9);
}

TEST_F(Findings, DamagedFilesAreRefusedWithTheCause) {
  const fs::path file = exported();
  const Bytes good = read_file(file);
  const auto expect_refusal = [&](size_t size, size_t changed, const char* cause) {
    Bytes bytes = good;
    ++bytes[changed];
    write_file(file, ByteView(bytes).first(size));
    EXPECT_THAT([&] { StoredFinding{file}; }, ThrowsMessage<UsageError>(HasSubstr(cause)));
  };
  expect_refusal(good.size(), 0, "exported: not a finding");
  expect_refusal(good.size(), 8, "version 2 is newer");
  expect_refusal(good.size(), 100, "corrupt");
  expect_refusal(12, 100, "truncated");
  expect_refusal(good.size() - 1, 100, "truncated");
}

TEST_F(Findings, ReplacingKeepsTheSnapshotAndTheUsersFiles) {
  FindingStore store(output_, source_);
  const fs::path folder = add(store, "a long input").folder;
  write_file(folder / "notes/mine.txt", bytes_of("mine"));
  Finding smaller = StoredFinding(folder).recorded();
  smaller.testcase = {to_bytes("a")};
  StoredFinding(folder).replace(smaller, source_.settings, own_symbolizer());

  EXPECT_EQ(StoredFinding(folder).recorded().testcase, smaller.testcase);
  EXPECT_EQ(read_text_file(folder / "input"), "a");
  EXPECT_EQ(read_text_file(folder / "notes/mine.txt"), "mine");
  EXPECT_TRUE(fs::equivalent(folder / "snapshot", output_ / "snapshots/0123"));
  EXPECT_EQ(std::distance(fs::directory_iterator(output_ / "findings"), {}), 1);
}

}  // namespace
}  // namespace reprise
