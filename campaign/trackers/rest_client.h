#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "base/http/http_client.h"
#include "campaign/trackers/issue_tracker.h"

namespace reprise {

/// JSON over HTTP to one tracker. It waits out rate limits, tries again what is safe to repeat, and
/// keeps the token out of its errors.
class RestClient {
 public:
  using Json = nlohmann::json;

  /// `common` has the credentials, and the URL that paths are appended to.
  RestClient(const TrackerSettings& settings, HttpRequest common)
      : settings_(settings), common_(std::move(common)) {}

  const std::string& root() const { return common_.url; }
  void set_root(std::string url) { common_.url = std::move(url); }

  /// For a request that may be repeated.
  Json call(const std::string& method, const std::string& path, const Json& body = {});
  /// A GET whose reply the caller judges, whatever its status.
  HttpReply peek(const std::string& path);
  /// Nothing if the resource is gone.
  std::optional<Json> find(const std::string& path) { return found(path, peek(path)); }
  /// The same for the reply that `peek` gave.
  std::optional<Json> found(const std::string& path, const HttpReply& reply) const;
  /// A POST that is repeated only if it was turned away. Nothing if its fate is unknown.
  std::optional<Json> post_once(const std::string& path, const Json& body);
  /// The items of every page, for as long as a Link header names a next one.
  std::vector<Json> all_pages(const std::string& path);

 private:
  HttpRequest request(const std::string& method, const std::string& path, const Json& body) const;
  std::optional<HttpReply> send(const HttpRequest& request, bool is_repeatable);
  Json checked(const HttpRequest& request, const HttpReply& reply) const;

  const TrackerSettings& settings_;
  HttpRequest common_;
};

void wait_for_tracker(const TrackerSettings& settings, double seconds);

/// `settings.url` without trailing slashes, or `fallback` if there is none.
std::string tracker_url(const TrackerSettings& settings, const std::string& fallback);

/// Trackers give null for an empty text.
std::string text_member(const nlohmann::json& object, const char* name);

}  // namespace reprise
