#include "http.h"

#include <strings.h>

#include <utility>

#include "base/text.h"
#include "protocols/http_message.h"
#include "script.h"

namespace kit {
namespace {

constexpr int64_t kReconnectPauseMs = 50;
constexpr size_t kNotedBodyBytes = 100;

std::string find_header(const Words& headers, std::string_view name) {
  for (const std::string& line : headers) {
    if (line.find(':') != name.size()) continue;
    if (strncasecmp(line.c_str(), name.data(), name.size()) != 0) continue;
    return line.substr(std::min(line.find_first_not_of(' ', name.size() + 1), line.size()));
  }
  return "";
}

/// Its status is 0 if no whole reply comes in time.
Reply read_reply(Socket& socket, std::string_view request, int64_t deadline_ms) {
  std::string text;
  for (bool has_ended = false; !has_ended;) {
    const std::string more = socket.receive(deadline_ms);
    has_ended = more.empty();
    const reprise::HttpMessage response(reprise::final_response(text += more));
    if (response.start_line.ends_with('\n') && !response.is_response()) break;
    const bool has_body = !response.has_no_body(request);
    if (!response.is_whole_answer_to(request)) continue;
    if (has_body && response.ends_at_close && socket.is_open()) continue;
    Reply reply{.status = response.status(), .body = has_body ? response.content() : ""};
    if (text.starts_with("HTTP/1.0")) reply.headers.emplace_back("Connection: close");
    for (const auto& header : response.headers)
      reply.headers.emplace_back(reprise::trimmed(header.line));
    return reply;
  }
  return {};
}

}  // namespace

std::string Reply::header(std::string_view name) const { return find_header(headers, name); }

std::vector<ServerEvent> Reply::events() const {
  std::vector<ServerEvent> all;
  std::string name;
  for (const std::string& line : split(body, '\n')) {
    if (line.starts_with("event: ")) name = line.substr(7);
    if (line.starts_with("data: ") && line.size() > 6) {
      all.push_back({std::exchange(name, {}), line.substr(6)});
    }
  }
  return all;
}

Http::Http(std::string host, int port, Options options)
    : host_(std::move(host)), port_(port), options_(options) {}

Reply Http::get(const std::string& path, const Words& headers) {
  return call({"GET", path, "", headers});
}

Reply Http::post(const std::string& path, const std::string& body, const Words& headers) {
  return call({"POST", path, body, headers});
}

std::string Http::encode(const Request& request) const {
  std::string text = request.method + ' ' + request.path + " HTTP/1.1\r\n";
  if (find_header(request.headers, "Host").empty()) {
    text += format("Host: %s:%d\r\n", host_.c_str(), port_);
  }
  for (const std::string& line : request.headers) text += line + "\r\n";
  if (!request.body.empty() && find_header(request.headers, "Content-Type").empty()) {
    text += "Content-Type: application/json\r\n";
  }
  if (!request.body.empty() || request.method != "GET") {
    text += format("Content-Length: %zu\r\n", request.body.size());
  }
  return text + "\r\n" + request.body;
}

Http::Ticket Http::claim_connection() {
  Ticket ticket = 0;
  while (ticket < connections_.size() && connections_[ticket].is_busy) ++ticket;
  if (ticket == connections_.size()) connections_.emplace_back();
  Connection& connection = connections_[ticket];
  connection.is_busy = true;
  // An idle connection has nothing to say, unless the service has closed it.
  if (connection.socket.is_readable()) connection.socket.close();
  if (connection.socket.is_open()) return ticket;
  for (const int64_t deadline_ms = now_ms() + options_.bound_ms; now_ms() < deadline_ms;) {
    connection.socket = Socket(host_, port_, SOCK_STREAM, deadline_ms);
    if (connection.socket.is_open()) return ticket;
    sleep_ms(kReconnectPauseMs);
  }
  KIT_CHECK("bounded-reply", !options_.must_reply, "%s:%d takes no connections", host_.c_str(),
            port_);
  return ticket;
}

void Http::connect(size_t count) {
  std::vector<Ticket> tickets;
  while (tickets.size() < count) tickets.push_back(claim_connection());
  for (const Ticket ticket : tickets) connections_[ticket].is_busy = false;
}

Http::Ticket Http::send(std::string_view bytes) {
  const Ticket ticket = claim_connection();
  Connection& connection = connections_[ticket];
  connection.request_line = bytes.substr(0, std::min<size_t>(bytes.find(" HTTP/"), 80));
  connection.start_ns = now_ns();
  // A service may answer and hang up before it has read everything, so finish() decides.
  connection.is_last_request =
      !connection.socket.send(bytes, connection.start_ns / 1'000'000 + options_.bound_ms);
  return ticket;
}

Http::Ticket Http::start(const Request& request) { return send(encode(request)); }

Http::Ticket Http::start_raw(std::string_view bytes) {
  const Ticket ticket = send(bytes);
  shutdown(connections_[ticket].socket.fd(), SHUT_WR);
  connections_[ticket].is_last_request = true;
  return ticket;
}

Reply Http::finish(Ticket ticket) {
  Connection& connection = connections_.at(ticket);
  const int64_t deadline_ms = now_ms() + options_.bound_ms;
  Reply reply = read_reply(connection.socket, connection.request_line, deadline_ms);
  reply.timed_out = reply.status == 0 && now_ms() >= deadline_ms;
  reply.elapsed_ns = now_ns() - connection.start_ns;
  if (reply.status == 0 || connection.is_last_request || reply.header("Connection") == "close") {
    connection.socket.close();
  }
  connection.is_busy = false;
  KIT_CHECK("bounded-reply", !reply.timed_out || !options_.must_reply,
            "no reply to %s within %ld ms", connection.request_line.c_str(), options_.bound_ms);
  feature(format("%d %d", port_, reply.status));
  if (!options_.quiet) {
    const std::string start =
        reply.body.substr(0, std::min(reply.body.find('\n'), kNotedBodyBytes));
    note(format("%s: %d %s", connection.request_line.c_str(), reply.status, start.c_str()));
  }
  return reply;
}

}  // namespace kit
