#include <gmock/gmock.h>
#include <sqlite3.h>

#include <atomic>
#include <thread>

#include "campaign/database/findings.h"
#include "campaign/lane.h"
#include "campaign/views/status.h"

namespace reprise::campaign {
namespace {

using testing::HasSubstr;

Settings settings_in(const fs::path& folder) {
  Settings settings{.name = "test", .folder = folder};
  settings.fleet.store = folder / "store";
  settings.fleet.lease_seconds = 0.02;
  settings.plan.add_subjects()->set_name("lib");
  return settings;
}

/// A run whose `start` message goes to an agent of the test's.
class LedgerTest : public testing::Test {
 protected:
  /// Until no task is open. Each is published three times.
  void work_off(const std::function<Conclusion(const Job&)>& handle) {
    const std::unique_ptr<Broker> broker = site.brokers("test");
    for (const DueTask& due : due_tasks(ledger)) {
      for (int i = 0; i < 3; ++i) broker->publish({due.receiver, due.task});
    }
    Lane lane(site, {{"orchestrator", handle}});
    const std::jthread thread([&](const std::stop_token& stop) { lane.work(stop); });
    const auto is_open = [&] {
      return !ledger
                  .query(
                      "SELECT 1 FROM tasks WHERE campaign = $1 AND state IN ('queued', 'running')")
                  .empty();
    };
    while (is_open() || !broker->tasks_for("orchestrator").empty()) {
      relay_tasks(ledger, *broker);
      rest({}, 0.01);
    }
  }

  void track(uint32_t number, const char* target, const char* id, const char* fingerprint,
             const char* status, const std::vector<std::string>& aliases = {}) {
    TrackedFinding finding;
    finding.set_subject("lib");
    finding.set_target(target);
    finding.set_id(id);
    finding.set_fingerprint(fingerprint);
    finding.set_status(status);
    track_finding(ledger, number, finding, aliases);
  }

  /// The key and status of the only distinct finding.
  std::string only_finding(uint32_t number) {
    const auto found =
        distinct_findings(tracked_findings(ledger), {.number = number, .plan = site.settings.plan});
    return found.size() == 1 ? found[0].finding.key() + " " + found[0].finding.status() : "not one";
  }

  TemporaryFolder folder;
  Site site{settings_in(folder.path()), {}};
  std::unique_ptr<Database> database = site.open_database();
  Ledger ledger{*database, "test"};
  uint32_t run = start_run(ledger, "manual", site.settings.plan);
  std::string task = due_tasks(ledger).at(0).task;
};

TEST_F(LedgerTest, ATaskDeliveredThreeTimesTakesEffectOnce) {
  work_off([](const Job&) {
    return [](const Ledger& own) {
      own.query("INSERT INTO objects VALUES ($1, $2)", {random_name()});
      return std::vector<Content>();
    };
  });
  EXPECT_EQ(database->query("SELECT * FROM objects").size(), 1);
}

TEST_F(LedgerTest, ATaskThatKeepsFailingIsSetAsideWithItsReason) {
  std::atomic<int> attempts = 0;
  work_off([&](const Job& job) {
    if (job.content().has_failed()) return orchestrator_agent(job);
    ++attempts;
    throw HostError("the disk is on fire");
  });
  EXPECT_EQ(attempts, 3);
  const Status status = read_status(ledger);
  ASSERT_EQ(status.set_aside.size(), 1);
  EXPECT_EQ(status.set_aside[0].reason, "the disk is on fire");
  EXPECT_EQ(status.runs.at(0).state, "failed");
}

TEST_F(LedgerTest, ATaskThatKillsItsWorkersIsSetAside) {
  for (const char* worker : {"a", "b", "c"}) ASSERT_TRUE(claim_task(ledger, task, worker, 0));
  work_off(orchestrator_agent);
  EXPECT_THAT(read_status(ledger).set_aside.at(0).reason, HasSubstr("no worker came back"));
}

TEST_F(LedgerTest, OnlyTheLeasesHolderEndsATask) {
  ASSERT_TRUE(claim_task(ledger, task, "slow", 0));
  ASSERT_TRUE(claim_task(ledger, task, "next", 3600));
  EXPECT_FALSE(claim_task(ledger, task, "third", 3600));
  EXPECT_EQ(renew_lease(ledger, task, "slow", 3600), Lease::lost);
  EXPECT_FALSE(end_task(ledger, task, "slow"));
  EXPECT_TRUE(end_task(ledger, task, "next"));
  EXPECT_FALSE(claim_task(ledger, task, "next", 3600));
}

TEST_F(LedgerTest, RunsTakeTurnsAndATriggerCountsOnce) {
  EXPECT_EQ(start_run(ledger, "nightly", {}, "monday"), 2);
  pause_run(ledger);
  EXPECT_FALSE(claim_task(ledger, task, "a", 1));
  EXPECT_EQ(cancel_run(ledger), 1);
  EXPECT_EQ(cancel_run(ledger), 2);
  EXPECT_EQ(start_run(ledger, "nightly", {}, "monday"), 2);
  EXPECT_FALSE(active_run(ledger));
}

TEST_F(LedgerTest, AFaultKeepsOneKeyAcrossTargetsAndEdits) {
  track(1, "lib.a", "crash-1", "parse+3", "new");
  track(1, "lib.b", "crash-1", "parse+3", "new");
  EXPECT_EQ(only_finding(1), "parse+3 new");
  track(2, "lib.c", "crash-1", "parse+3", "new");
  EXPECT_EQ(only_finding(2), "parse+3 open");
  track(3, "lib.a", "crash-2", "parse+4", "open", {"crash-1"});
  track(3, "lib.b", "crash-1", "parse+3", "fixed");
  EXPECT_EQ(only_finding(3), "parse+3 open");
  EXPECT_EQ(only_finding(4), "parse+3 unverified");
  track(5, "lib.a", "crash-2", "parse+4", "fixed");
  EXPECT_EQ(only_finding(6), "parse+3 fixed");
}

TEST_F(LedgerTest, AMigrationIsWholeOrNotAtAll) {
  Migrations later = schema_migrations();
  later.push_back({"CREATE TABLE added (x TEXT)", "NONSENSE"});
  EXPECT_THROW(migrate(*database, later), HostError);
  EXPECT_FALSE(database->has_table("added"));
  later.back().pop_back();
  migrate(*database, later);
  migrate(*database, later);
  EXPECT_TRUE(database->has_table("added"));
  EXPECT_TRUE(find_run(ledger, run));
  EXPECT_THROW(migrate(*database), UsageError);
}

TEST(StoredDatabase, Version1Opens) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "campaign.db";
  const std::string dump =
      read_text_file(fs::path(REPRISE_SOURCE_DIR) / "tests/fixtures/campaign-database-1.sql");
  sqlite3* raw = nullptr;
  ASSERT_EQ(sqlite3_open(file.c_str(), &raw), SQLITE_OK);
  EXPECT_EQ(sqlite3_exec(raw, dump.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(raw);

  const std::unique_ptr<Database> database = open_sqlite(file);
  migrate(*database);
  const Ledger ledger{*database, "night"};
  const Status status = read_status(ledger);
  ASSERT_EQ(status.runs.size(), 4);
  EXPECT_EQ(status.runs[1].progress.tally().open(), 2);
  ASSERT_EQ(status.findings.size(), 3);
  EXPECT_EQ(status.findings[2].finding.status(), "fixed");
  EXPECT_GT(status.history.at("records").at(0).second.executions(), 0);
  // Its last run had not begun.
  const std::optional<Claim> claim = claim_task(ledger, due_tasks(ledger).at(0).task, "a", 1);
  EXPECT_TRUE(message_from<Envelope>(claim.value().envelope).content().has_start());
}

}  // namespace
}  // namespace reprise::campaign
