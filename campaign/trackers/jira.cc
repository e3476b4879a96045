#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "campaign/trackers/rest_client.h"
#include "campaign/trackers/tracker_api.h"

namespace reprise {
namespace {

constexpr int kMaxJiraPages = 1000;
constexpr char kJiraApiPath[] = "/rest/api/2";
constexpr char kGatewayPath[] = "/ex/jira/";

HttpRequest jira_credentials(const TrackerSettings& settings) {
  HttpRequest common{.url = tracker_url(settings, "") + kJiraApiPath,
                     .headers = {"Accept: application/json"}};
  if (settings.user.empty()) {
    common.headers.push_back("Authorization: Bearer " + settings.token);
  } else {
    common.user = settings.user;
    common.password = settings.token;
  }
  return common;
}

/// Version 2 of the API, which Cloud and Data Center share but for their searches.
class JiraApi : public TrackerApi {
 public:
  explicit JiraApi(const TrackerSettings& settings)
      : settings_(settings),
        site_(tracker_url(settings, "")),
        rest_(settings, jira_credentials(settings)),
        stranger_(settings, {.url = site_, .headers = {"Accept: application/json"}}) {
    sign_in();
  }

  std::string verbatim(std::string text) const override {
    for (size_t at = 0; (at = text.find("{noformat", at)) != std::string::npos;)
      text.insert(++at, " ");
    return "{noformat}\n" + text + "\n{noformat}";
  }

  bool is_public() override {
    const HttpReply reply =
        stranger_.peek(fmt::format("{}/project/{}", kJiraApiPath, settings_.project));
    // A proxy may answer strangers with a page of its own.
    return reply.ok() && nlohmann::json::parse(reply.body, nullptr, false).contains("key");
  }

  std::vector<RemoteIssue> list() override {
    const bool is_cloud = !settings_.user.empty() || is_at_gateway();
    const std::string query = fmt::format(
        "{}?maxResults=100&fields=description,status&jql={}", is_cloud ? "/search/jql" : "/search",
        url_encoded(fmt::format(R"(project = "{}" AND labels = "{}" ORDER BY created ASC)",
                                settings_.project, kIssueLabel)));
    std::vector<RemoteIssue> issues;
    std::string position;
    for (int count = 0; count < kMaxJiraPages; ++count) {
      const auto page = rest_.call("GET", query + position);
      for (const auto& item : page.at("issues")) issues.push_back(issue_of(item));
      const std::string token = text_member(page, "nextPageToken");
      if (is_cloud ? token.empty() : page.at("issues").empty() || issues.size() >= page.at("total"))
        return issues;
      position = is_cloud ? "&nextPageToken=" + url_encoded(token)
                          : "&startAt=" + std::to_string(issues.size());
    }
    throw HostError(fmt::format("Jira's search has more than {} pages", kMaxJiraPages));
  }

  std::optional<RemoteIssue> get(const std::string& id) override {
    const auto item = rest_.find("/issue/" + url_encoded(id) + "?fields=description,status");
    return item ? std::optional(issue_of(*item)) : std::nullopt;
  }

  std::optional<RemoteIssue> create(const IssueText& text) override {
    nlohmann::json fields = fields_of(text);
    fields["project"]["key"] = settings_.project;
    fields["issuetype"]["name"] = "Bug";
    fields["labels"] = {kIssueLabel};
    const auto item = rest_.post_once("/issue", {{"fields", fields}});
    if (!item) return std::nullopt;
    return RemoteIssue{item->at("key"), link_to(item->at("key")), text.body};
  }

  void edit(const std::string& id, const IssueText& text) override {
    rest_.call("PUT", "/issue/" + id, {{"fields", fields_of(text)}});
  }

  /// A workflow says so with the property jira.issue.editable.
  bool may_lock_closed_issues() const override { return true; }

  /// Each project names its own statuses, but all fall in three categories.
  void set_open(const std::string& id, bool open) override {
    const std::string path = "/issue/" + id + "/transitions";
    const auto offered = rest_.call("GET", path);
    for (const auto& transition : offered.at("transitions")) {
      if (category_of(transition.at("to")) != (open ? "new" : "done")) continue;
      if (rest_.post_once(path, {{"transition", {{"id", transition.at("id")}}}})) return;
      throw HostError("Jira did not answer a change of status for " + id);
    }
    log_warning("Jira's workflow has no step that {} {}", open ? "reopens" : "closes", id);
  }

 private:
  bool is_at_gateway() const { return contains(rest_.root(), kGatewayPath); }

  /// With a bad token Jira searches as a stranger, and finds nothing, so this asks who we are.
  void sign_in() {
    HttpReply reply = rest_.peek("/myself");
    if (is_at_gateway()) {
      const HttpReply server = rest_.peek("/serverInfo");
      if (server.ok()) site_ = nlohmann::json::parse(server.body).value("baseUrl", site_);
    } else if (reply.status == 401 && move_to_gateway()) {
      reply = rest_.peek("/myself");
    }
    // A good token may lack the scope for users, which nothing else here needs.
    if (contains(reply.body, "scope does not match")) return;
    if (!rest_.found("/myself", reply)) throw UsageError(rest_.root() + " is not Jira's API");
  }

  /// A Cloud site refuses scoped tokens. They work only at the gateway, under the site's id.
  bool move_to_gateway() {
    std::string gateway = settings_.gateway;
    const std::string_view host = text_before(text_after(site_, "https://"), "/");
    if (gateway.empty() && host.ends_with(".atlassian.net")) gateway = "https://api.atlassian.com";
    if (gateway.empty()) return false;
    const HttpReply tenant = stranger_.peek("/_edge/tenant_info");
    if (!tenant.ok()) return false;
    const std::string id = nlohmann::json::parse(tenant.body).at("cloudId");
    rest_.set_root(gateway + kGatewayPath + url_encoded(id) + kJiraApiPath);
    return true;
  }

  static nlohmann::json fields_of(const IssueText& text) {
    return {{"summary", text.title}, {"description", text.body}};
  }
  static std::string category_of(const nlohmann::json& status) {
    return status.at("statusCategory").at("key");
  }
  std::string link_to(const std::string& key) const { return site_ + "/browse/" + key; }
  RemoteIssue issue_of(const nlohmann::json& item) const {
    const auto& fields = item.at("fields");
    return {item.at("key"), link_to(item.at("key")), text_member(fields, "description"),
            category_of(fields.at("status")) != "done"};
  }

  const TrackerSettings& settings_;
  std::string site_;  ///< For links.
  RestClient rest_;
  RestClient stranger_;  ///< Has no token.
};

}  // namespace

std::unique_ptr<TrackerApi> jira_api(const TrackerSettings& settings) {
  return std::make_unique<JiraApi>(settings);
}

}  // namespace reprise
