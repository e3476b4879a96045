#include "model/records.h"

#include <gmock/gmock.h>

#include "model/codec.h"

namespace reprise {
namespace {

TEST(Records, AGuestThatMakesThemIsNotReadFromItsConsole) {
  using testing::FieldsAre;
  Outcome outcome{.output = "log[driver] 1< 200\n[driver] 1: closed\n# grammar\nbuy\n# end\n"};
  EXPECT_THAT(records_in(outcome),
              testing::ElementsAre(FieldsAre(REPRISE_RECORD_REPLY, 1, "200"),
                                   FieldsAre(REPRISE_RECORD_LINK_EVENT, 1, "closed"),
                                   FieldsAre(REPRISE_RECORD_GRAMMAR, 0, "buy\n")));
  add_record(outcome, REPRISE_RECORD_REPLY, "404");
  EXPECT_THAT(records_in(outcome, REPRISE_RECORD_REPLY), testing::ElementsAre("404"));
}

TEST(Workload, EachKindSurvivesBeingStored) {
  TargetSettings test;
  test.take_no_input();
  const std::pair<TargetSettings, Workload::Kind> cases[] = {
      {{}, Workload::bytes},
      {test, Workload::none},
      {{.workload = {Workload::operations}}, Workload::operations},
      {{.workload = Workload::for_driver(R"({"port":1})")}, Workload::conversation},
      {{.workload = Workload::for_driver(R"({"command":["cat"]})")}, Workload::command}};
  for (const auto& [settings, kind] : cases) {
    proto::TargetSettings stored;
    encode(settings, stored);
    EXPECT_EQ(decode(stored).workload.kind, kind);
    EXPECT_EQ(decode(stored).workload.input_table, settings.workload.input_table);
  }
}

}  // namespace
}  // namespace reprise
