#include "fuzzer/feedback/edit_odds.h"

#include <gtest/gtest.h>

#include "fuzzer/schedules/schedule_share.h"

namespace reprise {
namespace {

EditTraits edit_to(std::initializer_list<std::string> messages) {
  const std::vector<Bytes> parent = {to_bytes("USER guest\n"), to_bytes("OPEN mode=read name=a\n")};
  std::vector<Bytes> mutant;
  for (const std::string& message : messages) mutant.push_back(to_bytes(message));
  return describe_edit(parent, mutant, [](ByteView word) { return text_of(word) == "append"; });
}

EditTraits new_mode(const std::string& mode) {
  return edit_to({"OPEN mode=" + mode + " name=a\n"});
}
EditTraits new_name(const std::string& name) {
  return edit_to({"OPEN mode=read name=" + name + "\n"});
}

TEST(EditTraits, NameTheFieldAndTheWholeWord) {
  const auto trait = [](const EditTraits& edit, EditTraits::Trait name) {
    return edit.hashes[name];
  };
  EXPECT_EQ(trait(new_mode("ready"), EditTraits::field), trait(new_mode("x"), EditTraits::field));
  EXPECT_NE(trait(new_mode("x"), EditTraits::field), trait(new_name("x"), EditTraits::field));
  EXPECT_EQ(trait(new_mode("ready"), EditTraits::word), trait(new_name("ready"), EditTraits::word));
  EXPECT_TRUE(edit_to({"USER guest\n", "OPEN mode=append name=a\n"}).is_keyword);
  EXPECT_NE(trait(edit_to({"USER guest\n"}), EditTraits::word),
            trait(edit_to({"USER guest\n", "USER guest\n"}), EditTraits::word));
}

TEST(EditOdds, FavourFieldsThatPaidAndWordsNotYetTried) {
  EditOdds odds;
  for (int i = 0; i < 100; ++i) {
    const std::string word = "w" + std::to_string(i);
    odds.note_chosen(new_mode(word));
    odds.record(new_mode(word), 1, i % 4 == 0 ? 1 : 0);
    odds.note_chosen(new_name(word));
    odds.record(new_name(word), 1, 0);
  }
  const double fresh = odds.odds(new_mode("fresh"));
  EXPECT_GT(fresh, 4 * odds.odds(new_name("fresh")));
  EXPECT_GT(fresh, 4 * odds.odds(new_mode("w0")));
  EXPECT_GT(odds.odds(new_mode("append")), 2 * fresh);
}

TEST(ScheduleShare, GrowsFromLittleToHalfAsBlocksDryUp) {
  ScheduleShare share;
  const auto schedules_in_1000_runs = [&](bool finding) {
    int schedules = 0;
    for (int run = 0; run < 1000; ++run) {
      if (share.is_open()) {
        share.add_schedule_run(1);
        ++schedules;
      } else {
        share.add_input_run(1, finding && run % 50 == 1);
      }
    }
    return schedules;
  };
  EXPECT_NEAR(schedules_in_1000_runs(true), 50, 10);
  for (int i = 0; i < 7; ++i) schedules_in_1000_runs(false);
  EXPECT_NEAR(schedules_in_1000_runs(false), 500, 10);
}

}  // namespace
}  // namespace reprise
