#include "campaign/net/control_server.h"

#include <google/protobuf/stubs/strutil.h>
#include <httplib.h>

#include <future>

#include "base/http/loopback.h"
#include "base/log.h"
#include "campaign/agents/target_files.h"
#include "campaign/digests.h"
#include "campaign/triggers.h"
#include "campaign/views/json_parts.h"
#include "campaign/views/status.h"

namespace reprise::campaign {
namespace {

constexpr size_t kShortestToken = 16;
constexpr size_t kLargestPushBytes = 25 << 20;

void answer_json(httplib::Response& response, int status, const OrderedJson& json) {
  response.status = status;
  response.set_content(json_text(json, -1), "application/json");
}

void answer_error(httplib::Response& response, int status, const std::string& message) {
  answer_json(response, status, {{"error", message}});
}

/// The password in an Authorization header of the Basic scheme, with any user's name.
std::string basic_password(std::string_view encoded) {
  std::string pair;
  google::protobuf::Base64Unescape(std::string(encoded), &pair);
  return pair.substr(pair.find(':') + 1);
}

const char* content_type_of(const fs::path& file) {
  if (file.extension() == ".html") return "text/html; charset=utf-8";
  if (file.extension() == ".json") return "application/json";
  return "application/octet-stream";
}

std::unique_ptr<httplib::Server> new_http_server(const TlsIdentity& identity) {
  if (!identity.is_set()) return std::make_unique<httplib::Server>();
  auto server =
      std::make_unique<httplib::SSLServer>(identity.certificate.c_str(), identity.key.c_str());
  if (!server->is_valid() || SSL_CTX_check_private_key(server->ssl_context()) != 1) {
    throw UsageError(fmt::format("{}: is no certificate in PEM for {}",
                                 identity.certificate.native(), identity.key.native()));
  }
  SSL_CTX_set_min_proto_version(server->ssl_context(), TLS1_2_VERSION);
  return server;
}

}  // namespace

HostAndPort listening_address(const Settings& settings) {
  const std::optional<HostAndPort> address = parse_host_and_port(settings.listen, 8750);
  if (!address) throw UsageError(settings.listen + ": the address must be HOST:PORT");
  if (!settings.http_identity.is_set() && !is_loopback_host(address->host)) {
    throw UsageError(
        settings.listen +
        " is not on loopback, so it needs TLS; give [http] a `certificate` and a `key`");
  }
  return *address;
}

struct ControlServer::State {
  explicit State(const Site& of) : site(of) {}

  /// Called before the body is read. False leaves a webhook to `take_push`.
  bool route(const httplib::Request& request, httplib::Response& response) const {
    if (request.path == "/webhook" && request.method == "POST") {
      // Only a plain body of a stated size is held to the limit.
      if (request.has_header("Content-Length") && !request.has_header("Transfer-Encoding") &&
          !request.has_header("Content-Encoding")) {
        return false;
      }
      answer_error(response, 411, "send the body with a Content-Length and no encoding");
    } else if (request.path == "/healthz") {
      response.set_content("ok\n", "text/plain");
    } else if (!is_authorised(request)) {
      response.set_header("WWW-Authenticate", R"(Basic realm="reprise", charset="UTF-8")");
      answer_error(response, 401, "send the campaign's token as `Authorization: Bearer TOKEN`");
    } else if (request.method == "POST") {
      control(request, response);
    } else if (request.method == "GET" || request.method == "HEAD") {
      show(request.path, response);
    } else {
      answer_error(response, 405, "only GET and POST are served");
    }
    return true;
  }

  bool is_authorised(const httplib::Request& request) const {
    const std::string header = request.get_header_value("Authorization");
    const std::string token = site.secrets[kApiToken];
    if (header.starts_with("Bearer ")) return matches_secret(header.substr(7), token);
    // A browser repeats these by itself, also for another site's form, so they may only read.
    return header.starts_with("Basic ") && request.method != "POST" &&
           matches_secret(basic_password(header.substr(6)), token);
  }

  void control(const httplib::Request& request, httplib::Response& response) const {
    const std::unique_ptr<Database> database = site.open_database();
    const Ledger ledger{*database, site.settings.name};
    if (request.path == "/api/start") {
      const Occasion* occasion = site.settings.occasion(
          request.has_param("as") ? request.get_param_value("as") : "manual");
      if (occasion == nullptr) return answer_error(response, 400, "no such occasion");
      const uint32_t run = start_run(ledger, occasion->name, site.settings.plan_for(*occasion));
      return answer_json(response, 202, {{"run", run}});
    }
    const std::map<std::string, uint32_t (*)(const Ledger&)> changes = {
        {"/api/pause", pause_run}, {"/api/resume", resume_run}, {"/api/cancel", cancel_run}};
    const auto change = changes.find(request.path);
    if (change == changes.end()) return answer_error(response, 404, "no such command");
    try {
      answer_json(response, 200, {{"run", change->second(ledger)}});
    } catch (const UsageError& error) {
      answer_error(response, 409, error.what());
    }
  }

  void show(const std::string& path, httplib::Response& response) const {
    const auto status = [&] { return read_status({*site.open_database(), site.settings.name}); };
    constexpr std::string_view kReports = "/reports/";
    if (path == "/") {
      response.set_content(page_html(status_page(status(), site.settings, std::time(nullptr))),
                           content_type_of("page.html"));
    } else if (path == "/api/status") {
      response.set_content(status_json(status()), "application/json");
    } else if (path == "/metrics") {
      response.set_content(status_metrics(status()), "text/plain; version=0.0.4; charset=utf-8");
    } else if (path.starts_with(kReports) && path.find('\0') == std::string::npos) {
      const fs::path file = path_below(site.settings.reports, path.substr(kReports.size()));
      std::error_code absent;
      if (!fs::is_regular_file(file, absent)) return answer_error(response, 404, "no such file");
      response.set_content(std::string(text_of(read_file(file))), content_type_of(file));
    } else {
      answer_error(response, 404, "no such page");
    }
  }

  void take_push(const httplib::Request& request, httplib::Response& response) const {
    const Push push{
        request.get_header_value("X-Hub-Signature-256"), request.get_header_value("X-Gitlab-Token"),
        request.get_header_value("X-GitHub-Event") + request.get_header_value("X-Gitlab-Event"),
        request.body};
    const Occasion* occasion = site.settings.occasion("push");
    if (occasion == nullptr || !is_authentic(push, site.secrets[kWebhookSecret]))
      return answer_error(response, 401, "the signature or token is missing or wrong");
    const std::string trigger = trigger_of(push, site.settings.push_branches);
    if (trigger.empty()) return answer_json(response, 200, {{"run", nullptr}});
    const uint32_t run = start_run({*site.open_database(), site.settings.name}, occasion->name,
                                   site.settings.plan_for(*occasion), trigger);
    answer_json(response, 202, {{"run", run}});
  }

  void guarded(httplib::Response& response, const std::function<void()>& work) const {
    try {
      work();
    } catch (const UsageError& error) {
      answer_error(response, 400, site.secrets.redacted(error.what()));
    } catch (const std::exception& error) {
      log_warning("{}", printable(site.secrets.redacted(error.what())));
      answer_error(response, 503, "the request failed; the server's log says why");
    }
  }

  const Site& site;
  std::unique_ptr<httplib::Server> server = new_http_server(site.settings.http_identity);
  std::future<bool> listening;
};

ControlServer::ControlServer(const Site& site) : state_(std::make_unique<State>(site)) {
  if (site.secrets[kApiToken].size() < kShortestToken) {
    throw UsageError(fmt::format(
        "the HTTP interface needs a token of {} or more characters in {}, such as the output of "
        "`openssl rand -hex 24`; or turn it off with --no-http",
        kShortestToken, kApiToken));
  }
  if (site.settings.occasion("push") != nullptr && site.secrets[kWebhookSecret].empty())
    throw UsageError(fmt::format("[push] needs the webhook's secret in {}", kWebhookSecret));
  const HostAndPort address = listening_address(site.settings);

  httplib::Server& server = *state_->server;
  const State* state = state_.get();
  server.set_pre_routing_handler(
      [state](const httplib::Request& request, httplib::Response& response) {
        bool handled = true;
        state->guarded(response, [&] { handled = state->route(request, response); });
        using Outcome = httplib::Server::HandlerResponse;
        return handled ? Outcome::Handled : Outcome::Unhandled;
      });
  server.Post("/webhook", [state](const httplib::Request& request, httplib::Response& response) {
    state->guarded(response, [&] { state->take_push(request, response); });
  });
  // Reports hold files from the repositories.
  server.set_default_headers(
      {{"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  server.set_payload_max_length(kLargestPushBytes);
  // An unread body must not be taken for the next request.
  server.set_keep_alive_max_count(1);
  // The library's default would let a second server share the port.
  server.set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });

  int port = address.port;
  if (port == 0) {
    port = server.bind_to_any_port(address.host);
  } else if (!server.bind_to_port(address.host, port)) {
    port = -1;
  }
  if (port < 0) throw UsageError("cannot listen on " + site.settings.listen + "; is it in use?");
  state_->listening =
      std::async(std::launch::async, [&server] { return server.listen_after_bind(); });
  // Until then, stop() would do nothing.
  while (!server.is_running() &&
         state_->listening.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
  }
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  log_info("listening on {}://{}:{}/", site.settings.http_identity.is_set() ? "https" : "http",
           is_ipv6 ? "[" + address.host + "]" : address.host, port);
}

ControlServer::~ControlServer() { state_->server->stop(); }

}  // namespace reprise::campaign
