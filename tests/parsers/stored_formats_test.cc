// What release 0.1.0 stored. If one of these fails, mend the reader: the fixtures never change.

#include <nlohmann/json.hpp>

#include "fuzzer/corpus/output_folder.h"
#include "hypervisor/guest_memory.h"
#include "model/stack_text.h"
#include "protocols/conversation.h"
#include "report/json_files.h"
#include "report/progress.h"
#include "snapshot/snapshot_file.h"
#include "tests/guest_images/scratch_folder.h"
#include "tests/parsers/entry_points.h"

namespace reprise {
namespace {

using StoredFormat = ScratchFolderTest;
using testing::ElementsAre;

constexpr char kStoredRace[] = "out/findings/logic-0cdcb460d2";
constexpr char kStoredFailedWrite[] = "out/findings/logic-884f8b5e93";

void expect_stored_snapshot(const fs::path& path) {
  const SnapshotFile file(path);
  EXPECT_EQ(file.id(), "22b847cc0d8c704db5fa368df02ad689");
  const auto& [settings, kernel, image, cpu] = file.header();
  EXPECT_EQ(settings.name + settings.component + settings.label, "examplefixturesreference");
  EXPECT_EQ(settings.timeout_ns, 500'000'000);
  EXPECT_EQ(settings.max_input_bytes, 64);
  EXPECT_THAT(settings.faults, ElementsAre(REPRISE_FAIL_WRITE, REPRISE_SHORT_WRITE));
  EXPECT_EQ(kernel, "none");
  EXPECT_EQ(image.ram_bytes, 128 * kMib);
  // The sizes of KVM's structures.
  EXPECT_THAT((std::array{cpu.regs.size(), cpu.sregs.size(), cpu.xsave.size(), cpu.xcrs.size(),
                          cpu.debugregs.size(), cpu.events.size()}),
              ElementsAre(144, 312, 4096, 392, 128, 64));
  EXPECT_THAT(cpu.msrs, testing::Contains(testing::Field(&Msr::index, 0xc0000082)));
  EXPECT_FALSE(cpu.profile.empty());

  const SavedRam ram = file.read_ram();
  const GuestMemory memory(ram.size(), ram.file());
  EXPECT_EQ(text_of(memory.view({0x1000}, 14)), "the first page");
  EXPECT_EQ(text_of(memory.view({0x7fff000}, 13)), "the last page");
  EXPECT_EQ(text_of(file.read_programs().at("/usr/local/bin/harness")), "no program");
}

/// Every field of the old file is in the new one, with the same value.
void expect_nothing_lost(const fs::path& old_file, const fs::path& new_file) {
  const auto parse = [](const fs::path& file) {
    return nlohmann::json::parse(read_text_file(file));
  };
  for (const auto& change : nlohmann::json::diff(parse(old_file), parse(new_file))) {
    EXPECT_EQ(change["op"], "add") << old_file << change;
  }
}

/// Byte for byte, but for the text on its stacks, which may be secret and is no longer written.
void expect_written_back_whole(const Finding& finding, const fs::path& record) {
  constexpr size_t kRecordHeaderBytes = 32;
  std::string expected(text_of(read_file(record)).substr(kRecordHeaderBytes));
  const auto blank = [&](TaskState task) {
    const size_t at = expected.find(text_of(task.stack));
    ASSERT_NE(at, std::string::npos);
    blank_stack_text(task);
    expected.replace(at, task.stack.size(), text_of(task.stack));
  };
  std::ranges::for_each(finding.run.tasks, blank);
  EXPECT_TRUE(text_of(serialize_finding(finding)).substr(kRecordHeaderBytes) == expected);
}

TEST_F(StoredFormat, Snapshot) { expect_stored_snapshot(fixture("snapshot")); }

TEST_F(StoredFormat, Record) {
  const Finding finding = StoredFinding(fixture(kStoredFailedWrite)).recorded();
  EXPECT_EQ(text_of(finding.testcase.input), "s");
  EXPECT_THAT(finding.testcase.faults, ElementsAre(Fault{REPRISE_FAIL_WRITE, {0x3000000000000}}));
  EXPECT_EQ(finding.run.verdict, Verdict::logic);
  EXPECT_EQ(finding.run.cause, Cause::invariant);
  EXPECT_EQ(finding.run.digest, 0xac363d120a18a5a9);
  EXPECT_EQ(finding.run.message, "the state was lost");
  EXPECT_EQ(finding.identity.signature, "invariant|save at harness.c:25|");
  for (const std::string folder : {kStoredRace, kStoredFailedWrite}) {
    expect_written_back_whole(read_finding_record(fixture(folder)), fixture(folder + "/record"));
  }
}

TEST_F(StoredFormat, ExportedFinding) {
  const StoredFinding exported(fixture("exported-finding"));
  EXPECT_EQ(exported.testcase().schedule.switches.size(), 1);
  expect_written_back_whole(exported.recorded(), fixture(kStoredRace) / "record");
  expect_stored_snapshot(exported.snapshot_file());
}

TEST_F(StoredFormat, QueueAndStatistics) {
  const std::vector<NamedTestcase> queue = read_queue(fixture("out"));
  ASSERT_EQ(queue.size(), 5);
  EXPECT_TRUE(queue[0].testcase == Testcase{to_bytes("r")});
  EXPECT_THAT(queue[4].testcase.faults,
              ElementsAre(Fault{REPRISE_SHORT_WRITE, {0x3000000000000}, 2780}));
  EXPECT_EQ(summarise_run(fixture("out"), nullptr).total_executions, 200);
  EXPECT_EQ(read_progress(fixture("out"), 10).back().edges, 24);
}

TEST_F(StoredFormat, JsonFiles) {
  write_report_json(at("report.json"), read_report_json(fixture("out/report.json")).value());
  expect_nothing_lost(fixture("out/report.json"), at("report.json"));
  write_run_record(at(""), record_of_last_run(fixture("out")).value());
  expect_nothing_lost(fixture("out/run.json"), at("run.json"));
  const fs::path kept = fixture("regressions/logic-0cdcb460d2");
  write_kept_finding(at(""), read_kept_finding(kept).value());
  expect_nothing_lost(kept / "regression.json", at("regression.json"));

  const fs::path folder = fixture(kStoredRace);
  EXPECT_EQ(read_finding_headline(folder).classification.cwe, "CWE-362");
  fs::copy(folder / "finding.json", at("finding.json"));
  write_examination(at(""), read_examination(folder).value());
  expect_nothing_lost(folder / "analysis.json", at("analysis.json"));
  expect_nothing_lost(folder / "finding.json", at("finding.json"));
}

TEST_F(StoredFormat, Conversation) {
  using enum Step::Verb;
  const InputSpec spec(R"({"port":80,"protocol":"http"})");
  EXPECT_THAT(
      parse_conversation(read_text_file(fixture("conversation")), spec),
      ElementsAre(Step{push, 0, "DELETE /vm/{{id}} HTTP/1.1\r\n\r\n"}, Step{part, 1, "GET /\\\xff"},
                  Step{send, 1, " HTTP/1.1\r\n\r\n"}, Step{close, 1}, Step{sleep, 5000}));
}

}  // namespace
}  // namespace reprise
