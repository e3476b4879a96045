#include "base/error.h"
#include "campaign/trackers/rest_client.h"
#include "campaign/trackers/tracker_api.h"

namespace reprise {
namespace {

class GitHubApi : public TrackerApi {
 public:
  explicit GitHubApi(const TrackerSettings& settings)
      : rest_(settings, {.url = tracker_url(settings, "https://api.github.com") + "/repos/" +
                                settings.project,
                         .headers = {"Authorization: Bearer " + settings.token,
                                     "Accept: application/vnd.github+json",
                                     "X-GitHub-Api-Version: 2022-11-28"}}) {}

  std::string verbatim(std::string text) const override { return markdown_block(text); }

  std::vector<RemoteIssue> list() override {
    std::vector<RemoteIssue> issues;
    const std::string query = "?state=all&sort=created&direction=asc&per_page=100&labels=";
    for (const auto& item : rest_.all_pages("/issues" + query + kIssueLabel)) {
      if (!item.contains("pull_request")) issues.push_back(issue_of(item));
    }
    return issues;
  }

  std::optional<RemoteIssue> get(const std::string& id) override {
    const auto item = rest_.find("/issues/" + url_encoded(id));
    return item ? std::optional(issue_of(*item)) : std::nullopt;
  }

  std::optional<RemoteIssue> create(const IssueText& text) override {
    // Without this right GitHub drops the label in silence, and `list` would never show the issue.
    const auto rights = rest_.call("GET", "").value("permissions", nlohmann::json::object());
    if (!rights.value("push", true))
      throw UsageError("the GitHub token's owner cannot label issues; give them write access");
    const auto item = rest_.post_once(
        "/issues", {{"title", text.title}, {"body", text.body}, {"labels", {kIssueLabel}}});
    return item ? std::optional(issue_of(*item)) : std::nullopt;
  }

  void edit(const std::string& id, const IssueText& text) override {
    rest_.call("PATCH", "/issues/" + id, {{"title", text.title}, {"body", text.body}});
  }

  void set_open(const std::string& id, bool open) override {
    rest_.call(
        "PATCH", "/issues/" + id,
        {{"state", open ? "open" : "closed"}, {"state_reason", open ? "reopened" : "completed"}});
  }

 private:
  static RemoteIssue issue_of(const nlohmann::json& item) {
    return {std::to_string(item.at("number").get<uint64_t>()), text_member(item, "html_url"),
            text_member(item, "body"), item.at("state") == "open"};
  }

  RestClient rest_;
};

}  // namespace

std::unique_ptr<TrackerApi> github_api(const TrackerSettings& settings) {
  return std::make_unique<GitHubApi>(settings);
}

}  // namespace reprise
