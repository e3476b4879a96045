#include "fuzzer/schedules/survey.h"

#include <gmock/gmock.h>
#include <sys/syscall.h>

namespace reprise {
namespace {

constexpr uint64_t kRenameSite = REPRISE_SITE_CHANCE | REPRISE_CHANCE_RENAME;

Event turn_of(uint64_t tid) { return {tid, REPRISE_EVENT_TASK, 0}; }
Event edge_at(uint64_t site) { return {site, REPRISE_EVENT_EDGE, 0}; }
Event lock_at(uint64_t site, uint64_t lock) { return {site, REPRISE_EVENT_SYNC, lock}; }

Outcome outcome_with(std::vector<Event> events) {
  Outcome outcome;
  outcome.events = std::move(events);
  return outcome;
}

TEST(Survey, ARareSituationGetsItsFaultAheadOfACommonOne) {
  const TargetSettings settings{.faults = {REPRISE_FAIL_RENAME, REPRISE_FAIL_CONNECT}};
  const Event rename{kRenameSite, REPRISE_EVENT_CHANCE, 0};
  Rng rng(1);
  Survey survey;
  for (int i = 0; i < 50; ++i) {
    survey.observe({to_bytes("common")}, outcome_with({edge_at(1), rename}), settings, rng);
    survey.next_fault(settings, rng);
  }
  survey.observe({to_bytes("rare")}, outcome_with({edge_at(1), rename, edge_at(2), rename}),
                 settings, rng);
  survey.observe({to_bytes("common")}, outcome_with({edge_at(1), rename}), settings, rng);
  const Testcase expected{.input = to_bytes("rare"),
                          .faults = {{REPRISE_FAIL_RENAME, {kRenameSite, 2}}}};
  EXPECT_EQ(survey.next_fault(settings, rng), expected);
}

TEST(Survey, SwitchesOnlyWhereTheNextTaskWantsTheSameLock) {
  Rng rng(1);
  Survey survey;
  survey.observe({},
                 outcome_with({turn_of(1), lock_at(10, 7), turn_of(2), lock_at(11, 8), turn_of(3),
                               lock_at(12, 7)}),
                 {}, rng);
  EXPECT_EQ(survey.next_switch(rng), std::nullopt);
  survey.observe(
      {}, outcome_with({turn_of(1), lock_at(10, 8), lock_at(10, 7), turn_of(2), lock_at(11, 7)}),
      {}, rng);
  EXPECT_THAT(survey.next_switch(rng).value().schedule.switches,
              testing::ElementsAre(Switch{{10, 2}}));
  EXPECT_EQ(survey.next_switch(rng), std::nullopt);
}

TEST(Survey, CountsATaskThatWasBlockedOnTheLock) {
  Rng rng(1);
  Survey survey;
  const Event futex{REPRISE_SITE_SYSCALL | SYS_futex, REPRISE_EVENT_SYSCALL, 0};
  survey.observe({},
                 outcome_with({turn_of(2), lock_at(11, 7), futex, turn_of(3), turn_of(1),
                               lock_at(10, 7), turn_of(2), edge_at(1)}),
                 {}, rng);
  EXPECT_THAT(survey.next_switch(rng).value().schedule.switches,
              testing::ElementsAre(Switch{{10, 1}}));
}

}  // namespace
}  // namespace reprise
