#include "campaign/trackers/rest_client.h"

#include <curl/curl.h>

#include <thread>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace reprise {
namespace {

constexpr int kTrackerAttempts = 6;
constexpr double kLongestTrackerWaitSeconds = 3700;
constexpr size_t kMaxTrackerPages = 1000;

std::optional<double> whole_number_in(const std::string& text) { return to_number(text); }

/// By the server's clock, which ours may not match.
double seconds_until(double epoch_seconds, const HttpReply& reply) {
  const time_t date = curl_getdate(reply.header("date").c_str(), nullptr);
  return std::max(1.0, epoch_seconds - static_cast<double>(date > 0 ? date : std::time(nullptr)));
}

/// How long to wait, if `reply` says that there were too many requests. GitHub may say so with 403.
std::optional<double> rate_limit_seconds(const HttpReply& reply, int attempt) {
  if (reply.status != 429 && reply.status != 403) return std::nullopt;
  if (const auto seconds = whole_number_in(reply.header("retry-after"))) return seconds;
  for (const std::string prefix : {"x-ratelimit-", "ratelimit-"}) {
    const auto reset = whole_number_in(reply.header(prefix + "reset"));
    if (reset && reply.header(prefix + "remaining") == "0") return seconds_until(*reset, reply);
  }
  if (reply.status == 403 && reply.body.find("rate limit") == std::string::npos)
    return std::nullopt;
  return 60 << attempt;
}

/// The query of the link with rel="next". Its host is ignored, as the token must go to no other.
std::optional<std::string> next_page_query(const HttpReply& reply) {
  const std::string links = reply.header("link");
  const size_t end = links.rfind('>', links.find("rel=\"next\""));
  const size_t start = links.rfind('?', end);
  if (links.find("rel=\"next\"") == std::string::npos || start == std::string::npos)
    return std::nullopt;
  return links.substr(start, end - start);
}

}  // namespace

HttpRequest RestClient::request(const std::string& method, const std::string& path,
                                const Json& body) const {
  HttpRequest request = common_;
  request.method = method;
  request.url += path;
  if (!body.is_null()) {
    request.headers.emplace_back("Content-Type: application/json");
    request.body = body.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return request;
}

void wait_for_tracker(const TrackerSettings& settings, double seconds) {
  if (settings.wait) return settings.wait(seconds);
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

std::optional<HttpReply> RestClient::send(const HttpRequest& request, bool is_repeatable) {
  // GitHub asks for this pause between changes.
  if (request.method != "GET" && settings_.kind == "github") wait_for_tracker(settings_, 1);
  for (int attempt = 0;; ++attempt) {
    const bool is_last = attempt + 1 == kTrackerAttempts;
    std::optional<HttpReply> reply;
    try {
      reply = send_http(request);
    } catch (const HostError&) {
      if (is_last && is_repeatable) throw;
    }
    if (!reply || reply->status >= 500) {
      if (!is_repeatable) return std::nullopt;
      if (is_last) return reply;
      const auto asked = reply ? whole_number_in(reply->header("retry-after")) : std::nullopt;
      wait_for_tracker(settings_,
                       std::min(asked.value_or(2 << attempt), kLongestTrackerWaitSeconds));
      continue;
    }
    const std::optional<double> seconds = rate_limit_seconds(*reply, attempt);
    if (!seconds) return reply;
    if (is_last || *seconds > kLongestTrackerWaitSeconds)
      throw HostError(fmt::format("{} is rate limited for {} s more", request.url, *seconds));
    wait_for_tracker(settings_, *seconds);
  }
}

RestClient::Json RestClient::checked(const HttpRequest& request, const HttpReply& reply) const {
  if (reply.ok()) return reply.body.empty() ? Json() : Json::parse(reply.body);
  std::string said = reply.body;
  for (size_t at = 0; (at = said.find(settings_.token, at)) != std::string::npos; at += 3)
    said.replace(at, settings_.token.size(), "***");
  const std::string problem = fmt::format("{} {} gave {}: {}", request.method, request.url,
                                          reply.status, printable(said.substr(0, 300)));
  if (reply.status >= 500) throw HostError(problem);
  if (reply.status < 400) throw UsageError(problem + "; the project has moved, so name it anew");
  throw UsageError(problem + "; check the tracker's url, project and token");
}

RestClient::Json RestClient::call(const std::string& method, const std::string& path,
                                  const Json& body) {
  const HttpRequest asked = request(method, path, body);
  return checked(asked, *send(asked, true));
}

HttpReply RestClient::peek(const std::string& path) {
  return *send(request("GET", path, {}), true);
}

std::optional<RestClient::Json> RestClient::found(const std::string& path,
                                                  const HttpReply& reply) const {
  if (reply.status == 404 || reply.status == 410) return std::nullopt;
  return checked(request("GET", path, {}), reply);
}

std::optional<RestClient::Json> RestClient::post_once(const std::string& path, const Json& body) {
  const HttpRequest asked = request("POST", path, body);
  const std::optional<HttpReply> reply = send(asked, false);
  if (!reply) return std::nullopt;
  return checked(asked, *reply);
}

std::vector<RestClient::Json> RestClient::all_pages(const std::string& path) {
  std::vector<Json> items;
  HttpRequest asked = request("GET", path, {});
  for (size_t page = 0; page < kMaxTrackerPages; ++page) {
    const HttpReply reply = *send(asked, true);
    for (Json& item : checked(asked, reply)) items.push_back(std::move(item));
    const std::optional<std::string> query = next_page_query(reply);
    if (!query) return items;
    asked.url = asked.url.substr(0, asked.url.find('?')) + *query;
  }
  throw HostError(fmt::format("{} has more than {} pages", asked.url, kMaxTrackerPages));
}

std::string tracker_url(const TrackerSettings& settings, const std::string& fallback) {
  if (settings.url.empty()) return fallback;
  return settings.url.substr(0, settings.url.find_last_not_of('/') + 1);
}

std::string text_member(const nlohmann::json& object, const char* name) {
  const auto member = object.find(name);
  return member != object.end() && member->is_string() ? member->get<std::string>() : "";
}

}  // namespace reprise
