#include "executor/run_memory.h"

#include <gmock/gmock.h>

#include "agents/abi/mutation.h"
#include "executor/remote/packed_runs.h"
#include "model/records.h"
#include "tests/executor/laid_out_guest.h"

namespace reprise {
namespace {

using testing::ElementsAre;

class RunMemory : public testing::Test, public LaidOutGuest {};

TEST_F(RunMemory, AShorterInputLeavesNothingOfTheLast) {
  inject_input(memory, bytes_of("long"));
  inject_input(memory, bytes_of("ab"));
  EXPECT_EQ(text_of(memory.view(REPRISE_IN_SHARED(input), 4)), std::string_view("ab\0\0", 4));
  EXPECT_EQ(memory.read<uint32_t>(REPRISE_IN_SHARED(header.input_size)), 2);
}

TEST_F(RunMemory, AnEmptyPlanDirtiesNoPage) {
  memory.forget_dirty_pages();
  inject_plan(memory, {}, {}, 0);
  EXPECT_THAT(memory.dirty_pages(), testing::IsEmpty());
}

TEST_F(RunMemory, SwitchesComeBeforeFaultsAndTheTableNeverOverflows) {
  Testcase testcase{.faults = std::vector<Fault>(100, {REPRISE_KILL, {9, 2}})};
  testcase.schedule.switches = {{.at = {5, 3}, .delay_us = 70}};
  inject_plan(memory, testcase, {}, 0);
  const auto triggers = memory.read<std::array<reprise_trigger, 2>>(REPRISE_IN_SHARED(triggers));
  EXPECT_THAT(triggers, ElementsAre(testing::FieldsAre(5, 70, 3, REPRISE_SWITCH),
                                    testing::FieldsAre(9, 0, 2, REPRISE_KILL)));
  EXPECT_EQ(memory.read<uint32_t>(REPRISE_IN_SHARED(header.trigger_count)), REPRISE_MAX_TRIGGERS);
  EXPECT_EQ(memory.read<uint64_t>(REPRISE_IN_SHARED(trigger_hits)), 0);
}

TEST_F(RunMemory, FeaturesCarryTheirBucketAndRemarksAreNoFeatures) {
  const uint32_t remarks = REPRISE_REMARK_REJECTED + 3 * REPRISE_REMARK_KEPT_BLOCK;
  set(REPRISE_IN_SHARED(touched), std::array<uint32_t, 4>{REPRISE_REMARKS_FOLLOW, remarks, 20, 10});
  set(REPRISE_IN_SHARED(header.touched_count), uint32_t{4});
  set(REPRISE_IN_SHARED(counters) + 10, uint8_t{1});
  set(REPRISE_IN_SHARED(counters) + 20, uint8_t{200});
  Outcome outcome{.features = read_features(memory)};
  take_remarks(outcome);
  EXPECT_THAT(outcome.features, ElementsAre(20 * 8 + 7, 10 * 8));
  EXPECT_TRUE(outcome.is_rejected);
  EXPECT_EQ(outcome.kept_blocks, 3);
}

TEST_F(RunMemory, NothingThatAGuestWritesLeadsTheHostAstray) {
  memory.write({REPRISE_MONITOR_PHYSICAL},
               Bytes(REPRISE_MONITOR_BYTES + REPRISE_SHARED_BYTES, 255));
  const std::vector<Feature> features = read_features(memory);
  EXPECT_EQ(features.size(), REPRISE_MAX_TOUCHED);
  EXPECT_LT(features[0], kFeatureCount);
  EXPECT_THAT(read_comparisons(memory), testing::IsEmpty());
  EXPECT_THAT(read_boundaries(memory, 100), testing::IsEmpty());
  Outcome outcome{.records = read_records(memory)};
  append_events(memory, outcome.events);
  EXPECT_EQ(outcome.events.size(), REPRISE_MAX_EVENTS);
  EXPECT_EQ(outcome.records.size(), REPRISE_RECORDS_BYTES);
  EXPECT_THAT(records_in(outcome), testing::IsEmpty());
}

TEST_F(RunMemory, AnOldHarnessAnswersInThePlaceOfItsInput) {
  inject_input(memory, Bytes{3, 0, 0, 0, 2, 0, 0, 0, 'o', 'k', 1, 0, 0, 0, '!'});
  Outcome outcome;
  add_mutants_of_old_harness(memory, outcome);
  EXPECT_EQ(outcome.records, "") << "it has not said that it answered";
  set(REPRISE_IN_SHARED(header.log_comparisons), uint8_t{REPRISE_MUTANTS_READY});
  add_mutants_of_old_harness(memory, outcome);
  EXPECT_THAT(records_in(outcome, REPRISE_RECORD_MUTATORS),
              ElementsAre(std::string("\3\0\0\0", 4)));
  EXPECT_THAT(records_in(outcome, REPRISE_RECORD_MUTANT), ElementsAre("ok", "!"));
}

TEST(PackedRuns, TestcasesWithAndWithoutAPlanKeepTheirOrder) {
  const std::vector<Testcase> sent = {{.input = to_bytes("flat"), .shared_prefix = 2},
                                      {.input = to_bytes("plan"), .entropy = 5, .shared_prefix = 3},
                                      {}};
  proto::EngineRequest::Run request;
  pack_testcases(sent, request);
  EXPECT_EQ(request.testcases_size(), 1);
  const std::vector<Testcase> received = unpack_testcases(request);
  ASSERT_EQ(received, sent);
  EXPECT_EQ(received[0].shared_prefix, 2);
  EXPECT_EQ(received[1].shared_prefix, 3);
}

TEST(PackedRuns, OutcomesOfBurstsTravelFlatAmongTheOthers) {
  std::vector<Outcome> sent = {{.digest = 1,
                                .virtual_ns = 40,
                                .shortcut = Shortcut::burst,
                                .is_rejected = true,
                                .features = {8, 16}},
                               {.verdict = Verdict::crash, .digest = 2, .output = "last words"}};
  add_record(sent[1], REPRISE_RECORD_REPLY, "500");
  proto::EngineReply reply;
  pack_outcomes(sent, reply);
  EXPECT_EQ(reply.outcomes_size(), 1);
  const std::vector<Outcome> received = unpack_outcomes(reply);
  ASSERT_EQ(received.size(), 2);
  EXPECT_EQ(std::tuple(received[0].digest, received[0].busy_ns, received[0].is_rejected),
            std::tuple(1, 40, true));
  EXPECT_THAT(received[0].features, ElementsAre(8, 16));
  EXPECT_EQ(received[1].output, "last words");
  EXPECT_THAT(records_in(received[1], REPRISE_RECORD_REPLY), ElementsAre("500"));
}

}  // namespace
}  // namespace reprise
