#include "campaign/triggers.h"

#include <nlohmann/json.hpp>

#include "campaign/database/runs.h"
#include "campaign/digests.h"
#include "model/pages/wording.h"

namespace reprise::campaign {

void start_scheduled_runs(const Ledger& ledger, const Settings& settings, int64_t since,
                          int64_t now) {
  for (const Occasion& occasion : settings.occasions) {
    if (!occasion.recurrence) continue;
    const int64_t due = occasion.recurrence->latest(now);
    if (due < since) continue;
    start_run(ledger, occasion.name, settings.plan_for(occasion),
              occasion.name + " " + utc_time(due));
  }
}

bool is_authentic(const Push& push, const std::string& secret) {
  if (secret.empty()) return false;
  if (push.github_signature.empty()) return matches_secret(push.gitlab_token, secret);
  return matches_secret(push.github_signature, "sha256=" + hmac_sha256_of(secret, push.body));
}

std::string trigger_of(const Push& push, const std::vector<std::string>& branches) {
  if (push.event != "push" && push.event != "Push Hook") return "";
  try {
    const nlohmann::json json = nlohmann::json::parse(push.body);
    const std::string ref = json.at("ref");
    const std::string after = json.at("after");
    std::vector<std::string> wanted = branches;
    if (wanted.empty())
      wanted.push_back(
          json.at(push.event == "push" ? "repository" : "project").at("default_branch"));
    const bool is_deletion = after.find_first_not_of('0') == std::string::npos;
    const auto is_pushed = [&](const std::string& branch) { return ref == "refs/heads/" + branch; };
    if (is_deletion || std::ranges::none_of(wanted, is_pushed)) return "";
    return "push " + sha256_of(ref + " " + json.value("before", "") + " " + after);
  } catch (const nlohmann::json::exception&) {
    throw UsageError(
        "the body is not a push event in JSON; set the content type to application/json");
  }
}

}  // namespace reprise::campaign
