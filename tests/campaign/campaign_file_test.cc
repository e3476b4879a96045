#include <gmock/gmock.h>

#include "campaign/net/control_server.h"
#include "campaign/secrets.h"
#include "campaign/settings.h"
#include "campaign/triggers.h"
#include "model/pages/wording.h"

namespace reprise::campaign {
namespace {

using testing::HasSubstr;
using testing::Not;

Settings settings_from_text(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.path() / "my night.toml", bytes_of(text));
  return read_campaign_file(folder.path() / "my night.toml");
}

std::string complaint_about(const std::string& text) {
  try {
    const Settings settings = settings_from_text("[[target]]\ntarget = \"a\"\n" + text);
    settings.refuse_plain_links();
    listening_address(settings);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(CampaignFile, Version1Opens) {
  const Settings settings =
      read_campaign_file(fs::path(REPRISE_SOURCE_DIR) / "tests/fixtures/campaign-1.toml");
  ASSERT_EQ(settings.plan.subjects().size(), 2);
  EXPECT_EQ(settings.plan.subjects(0).weight(), 3);
  EXPECT_EQ(settings.plan.subjects(0).options().build_seconds(), 600);
  EXPECT_EQ(settings.plan.slice_seconds(), 300);
  EXPECT_EQ(settings.occasion("weekly")->seconds, 86400);
  EXPECT_THAT(settings.push_branches, testing::ElementsAre("main"));
  EXPECT_EQ(settings.listen, "127.0.0.1:9000");
}

TEST(CampaignFile, ReadsWhatAWindowsEditorSaves) {
  const Settings settings = settings_from_text(
      "\xef\xbb\xbf# Nightly.\r\n[[target]]\r\nrepository = 'mes données/lib' # here\r\n"
      "[[target]]\r\nrepository = 'git@example.org:team/parser.git'\r\nbuild_time = '1h30m'\r\n"
      "[[target]]\r\ntarget = 'fuzz/target.toml'\r\n"
      "[budget]\r\ntime = '2h'\r\n[weekly]\r\nday = 'sunday'\r\nat = '3:15'\r\n");
  EXPECT_EQ(settings.name, "my_night");
  EXPECT_EQ(settings.listen, "127.0.0.1:8750");
  const auto& subjects = settings.plan.subjects();
  EXPECT_EQ(subjects[0].repository().url(),
            fs::weakly_canonical(settings.base / "mes données/lib"));
  EXPECT_EQ(subjects[1].repository().url(), "git@example.org:team/parser.git");
  EXPECT_EQ(subjects[1].name(), "parser");
  EXPECT_EQ(subjects[1].options().build_seconds(), 5400);
  EXPECT_EQ(subjects[2].name(), "fuzz");
  const Occasion& weekly = *settings.occasion("weekly");
  EXPECT_EQ(weekly.seconds, 7200);
  EXPECT_TRUE(weekly.prune);
  // 2025-03-01 was a Saturday.
  EXPECT_EQ(utc_time(weekly.recurrence->next(1740821400)), "2025-03-02T03:15:00Z");
  EXPECT_EQ(utc_time(weekly.recurrence->latest(1740821400)), "2025-02-23T03:15:00Z");
  EXPECT_EQ(settings.occasion("nightly"), nullptr);
}

TEST(CampaignFile, NamesEachMistakeWithItsLine) {
  EXPECT_THAT(complaint_about("[budget]\ntiem = 5\n"),
              AllOf(HasSubstr("my night.toml:4:"), HasSubstr("did you mean `time`?")));
  EXPECT_THAT(complaint_about("[weekly]\nday = 'sundy'\n"), HasSubstr("did you mean `sunday`?"));
  for (const char* time : {"'5'", "'1h5'", "'-1h'", "'infs'", "'0s'", "''", "1.5", "true"})
    EXPECT_THAT(complaint_about(std::string("[budget]\ntime = ") + time), HasSubstr(":4: `time`"));
  for (const char* at : {"24:00", "2", "02:60", "02:0", "-1:00", "02:0x", ""})
    EXPECT_THAT(complaint_about(std::string("[nightly]\nat = '") + at + "'"),
                HasSubstr(":4: `at`"));
  EXPECT_THAT(complaint_about("trust = true\n"), HasSubstr("only for a `repository`"));
  EXPECT_THAT(complaint_about("name = '../up'\n"), HasSubstr("letters, digits"));
  EXPECT_THAT(complaint_about("[[target]]\ntarget = 'b/a'\n"), HasSubstr("must differ"));
  EXPECT_THAT(complaint_about("[fleet]\nbroker = 'redis://x'\n"), HasSubstr("needs a `database`"));
}

TEST(CampaignFile, RefusesSecretsWithoutRepeatingThem) {
  for (const char* text :
       {"[fleet]\ndatabase = 'postgresql://me:hunter2@db/x'",
        "[fleet]\ndatabase = 'postgresql://db/x?password=hunter2'",
        "[fleet]\nbroker = 'redis://:hunter2@db'",
        "[[target]]\nrepository = 'https://hunter2@example.org/x.git'",
        "[[tracker]]\nkind = 'github'\nproject = 'a/b'\ntoken_env = 'hunter2'"}) {
    EXPECT_THAT(complaint_about(text), AllOf(HasSubstr(".toml:"), Not(HasSubstr("hunter2"))));
  }
}

TEST(CampaignFile, EveryLinkOffLoopbackNeedsTls) {
  const std::string fleet = "[fleet]\ndatabase = 'postgresql://db.invalid/x'\n";
  const std::string model = "[[target]]\nrepository = 'r'\nmodel_key_env = 'KEY'\nmodel_url = ";
  for (const std::string& text :
       {fleet + "store = 's'\nbroker = 'redis://db.invalid'",
        fleet + "store = 'http://s3.invalid/b'", model + "'http://model.invalid'",
        std::string("[http]\nlisten = '192.0.2.1:8750'")}) {
    EXPECT_THAT(complaint_about(text), HasSubstr("needs TLS")) << text;
  }
  for (const std::string& text :
       {fleet + "store = 'https://s3.invalid/b'\nbroker = 'rediss://db.invalid'",
        fleet + "store = 'http://localhost/b'\nbroker = 'redis://[::1]'",
        std::string("[http]\nlisten = '192.0.2.1:8750'\ncertificate = 'c'\nkey = 'k'")}) {
    EXPECT_EQ(complaint_about(text), "accepted") << text;
  }
}

TEST(CampaignFile, TheDeployedExamplesAreValid) {
  const fs::path deploy = fs::path(REPRISE_SOURCE_DIR) / "deploy";
  EXPECT_TRUE(read_campaign_file(deploy / "systemd/campaign.toml").fleet.broker.empty());
  const Settings fleet = read_campaign_file(deploy / "kubernetes/campaign.toml");
  EXPECT_FALSE(fleet.fleet.broker.empty());
  fleet.refuse_plain_links();
  EXPECT_EQ(listening_address(fleet).host, "0.0.0.0");
}

TEST(Secrets, LeaveTheEnvironmentAndAreRedacted) {
  ::setenv("REPRISE_TEST_KEY", "hunter2", 1);
  const Secrets secrets = Secrets::take({"REPRISE_TEST_KEY"});
  EXPECT_EQ(secrets["REPRISE_TEST_KEY"], "hunter2");
  EXPECT_EQ(std::getenv("REPRISE_TEST_KEY"), nullptr);
  EXPECT_EQ(secrets.redacted("hunter2, hunter2!"), "[secret], [secret]!");
}

TEST(Webhook, ChecksTheSignatureOfGitHubsOwnExample) {
  const std::string secret = "It's a Secret to Everybody";
  Push push{
      .github_signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
      .body = "Hello, World!"};
  EXPECT_TRUE(is_authentic(push, secret));
  push.body += " ";
  EXPECT_FALSE(is_authentic(push, secret));
  EXPECT_FALSE(is_authentic({}, ""));
  EXPECT_FALSE(is_authentic({}, secret));
}

}  // namespace
}  // namespace reprise::campaign
