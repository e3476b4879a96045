#include "campaign/trackers/issue_tracker.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "base/error.h"
#include "base/hash.h"
#include "base/http/loopback.h"
#include "base/log.h"
#include "campaign/trackers/rest_client.h"
#include "campaign/trackers/tracker_api.h"

namespace reprise {
namespace {

// Jira allows the least: 255 characters in a title and 32,767 in a text.
constexpr size_t kMaxIssueTitleBytes = 200;
constexpr size_t kMaxIssueTextBytes = 24'000;
constexpr int kCreationAttempts = 3;
/// Lets a search catch up with an issue whose creation went unanswered.
constexpr double kSearchLagSeconds = 30;
constexpr std::string_view kStampStart = "Filed by Reprise (v1): ";

/// The last line of an issue: which finding it is about, and what Reprise last said of it.
struct IssueStamp {
  std::string key;
  std::string state;
  std::string text_hash;

  /// The last one counts, as the target's own output comes before it.
  static IssueStamp in(const std::string& body) {
    IssueStamp stamp;
    const size_t start = body.rfind(kStampStart);
    if (start == std::string::npos) return stamp;
    std::istringstream(body.substr(start + kStampStart.size())) >> stamp.key >> stamp.state >>
        stamp.text_hash;
    return stamp;
  }

  bool operator==(const IssueStamp&) const = default;
};

IssueText issue_text(const Ticket& ticket, const TrackerApi& api) {
  std::string title = printable(ticket.title).substr(0, kMaxIssueTitleBytes);
  std::ranges::replace(title, '\n', ' ');
  title = api.inert_title(std::move(title));
  std::string details;
  for (const auto& [name, value] : ticket.facts) details += fmt::format("{}: {}\n", name, value);
  details = printable(details + "\n" + ticket.evidence).substr(0, kMaxIssueTextBytes);
  const std::string body = api.verbatim(details);
  return {title,
          fmt::format("{}\n\n{}{} {} {}", body, kStampStart, hex64(hash64(bytes_of(ticket.key))),
                      ticket.open ? "open" : "fixed", hex64(hash64(bytes_of(title + body))))};
}

class TicketFiler {
 public:
  explicit TicketFiler(const TrackerSettings& settings)
      : settings_(settings),
        api_(settings.kind == "github"   ? github_api(settings)
             : settings.kind == "gitlab" ? gitlab_api(settings)
                                         : jira_api(settings)) {
    load_issues();
    if (settings.may_be_public || !api_->is_public()) return;
    throw UsageError(
        fmt::format("anyone can read the issues of {}, so no finding is filed there; name a "
                    "private project, or "
                    "set `allow_public = true` in its [[tracker]]",
                    settings.project));
  }

  std::optional<RemoteIssue> file(const Ticket& ticket) {
    const IssueText text = issue_text(ticket, *api_);
    const IssueStamp wanted = IssueStamp::in(text.body);
    std::optional<RemoteIssue> issue = listed(wanted.key);
    if (!ticket.issue.empty() && (!issue || issue->id != ticket.issue)) {
      // The id may be of another project, if the campaign's tracker has changed.
      auto known = api_->get(ticket.issue);
      if (known && known->is_out_of_reach && !issue) return RemoteIssue{ticket.issue, ticket.link};
      if (known && IssueStamp::in(known->body).key == wanted.key) issue = std::move(known);
    }
    if (!issue && !ticket.open) return std::nullopt;
    if (!issue) issue = create(text, wanted.key);

    const IssueStamp stamp = IssueStamp::in(issue->body);
    // An issue that a person closed stays closed until the finding itself changes its state.
    const bool has_new_state = stamp.state != wanted.state;
    if (stamp != wanted)
      update(*issue, text, has_new_state ? ticket.open : issue->open, has_new_state);
    return issues_[wanted.key] = *issue;
  }

 private:
  /// The text is changed while the issue is open, if it ever is.
  void update(RemoteIssue& issue, const IssueText& text, bool open, bool has_new_state) {
    const auto set_open = [&](bool wanted) {
      if (std::exchange(issue.open, wanted) != wanted) api_->set_open(issue.id, wanted);
    };
    if (open) set_open(true);
    try {
      api_->edit(issue.id, text);
    } catch (const UsageError&) {
      if (issue.open || !api_->may_lock_closed_issues()) throw;
      // Without the new state in its last line, the finding's return would not reopen it.
      if (!has_new_state) return;
      set_open(true);
      api_->edit(issue.id, text);
    }
    try {
      set_open(open);
    } catch (const std::runtime_error&) {
      // With the old last line, the next run tries again.
      api_->edit(issue.id, {text.title, issue.body});
      throw;
    }
    issue.body = text.body;
  }

  void load_issues() {
    for (RemoteIssue& issue : api_->list()) {
      const std::string key = IssueStamp::in(issue.body).key;
      issues_.try_emplace(key, std::move(issue));
    }
  }

  std::optional<RemoteIssue> listed(const std::string& key) const {
    const auto found = issues_.find(key);
    return found == issues_.end() ? std::nullopt : std::optional(found->second);
  }

  RemoteIssue create(const IssueText& text, const std::string& key) {
    for (int attempt = 0; attempt < kCreationAttempts; ++attempt) {
      if (const auto issue = api_->create(text)) return *issue;
      wait_for_tracker(settings_, kSearchLagSeconds);
      load_issues();
      if (const auto issue = listed(key)) return *issue;
    }
    throw HostError(fmt::format("{} fails whenever it is asked for a new issue", settings_.kind));
  }

  const TrackerSettings& settings_;
  std::unique_ptr<TrackerApi> api_;
  std::map<std::string, RemoteIssue> issues_;  ///< By their stamps' keys.
};

}  // namespace

void check_tracker_settings(const TrackerSettings& settings) {
  const auto has_only = [](const std::string& text, std::string_view marks) {
    return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
      return std::isalnum(c) != 0 || marks.find(static_cast<char>(c)) != std::string_view::npos;
    });
  };
  const std::string& url = settings.url;
  if (settings.kind != "github" && settings.kind != "gitlab" && settings.kind != "jira")
    throw UsageError("a tracker's kind is github, gitlab or jira, not '" + settings.kind + "'");
  if (!has_only(settings.project, "_-./"))
    throw UsageError("a tracker's project is OWNER/NAME, or for Jira the project's key");
  if (url.empty() && settings.kind == "jira") throw UsageError("Jira needs the url of your site");
  if (!url.empty() && (!(url.starts_with("https://") || url.starts_with("http://")) ||
                       url.find_first_of("@?") != std::string::npos)) {
    throw UsageError("a tracker's url starts with https:// or http://, and holds no credentials");
  }
  if (!url.empty() && is_plain_remote_url(url))
    throw UsageError("a tracker that is not on loopback needs TLS, for its token; use https://");
  if (!has_only(settings.token, "_-./+=~:"))
    throw UsageError("the tracker's token is empty, or has spaces or other stray characters");
}

void file_tickets(const TrackerSettings& settings, const std::vector<Ticket>& tickets,
                  const std::function<void(const Ticket&)>& filed) {
  check_tracker_settings(settings);
  if (tickets.empty()) return;
  try {
    TicketFiler filer(settings);
    std::vector<std::string> refusals;
    for (Ticket ticket : tickets) {
      std::optional<RemoteIssue> issue;
      try {
        issue = filer.file(ticket);
      } catch (const UsageError& error) {
        refusals.emplace_back(error.what());
      }
      if (!issue) continue;
      ticket.issue = issue->id;
      ticket.link = issue->link;
      filed(ticket);
    }
    if (!refusals.empty()) throw UsageError(refusals[0]);
  } catch (const nlohmann::json::exception& error) {
    // Its text would quote the reply, which might quote the token.
    throw HostError(fmt::format("the tracker's reply is not what {} sends (JSON error {})",
                                settings.kind, error.id));
  }
}

}  // namespace reprise
