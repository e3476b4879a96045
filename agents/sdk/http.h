#pragma once

#include "json.h"
#include "socket.h"

namespace kit {

struct Request {
  std::string method = "GET";
  std::string path = "/";
  std::string body = {};
  /// Whole lines, such as "Accept: */*". Host and Content-Length are added, and so is a JSON
  /// Content-Type if there is a body and no type.
  Words headers = {};
};

struct ServerEvent {
  std::string name;
  std::string data;
};

struct Reply {
  /// 0 if no whole reply came: the service refused, hung up or was killed.
  int status = 0;
  Words headers;
  std::string body;  ///< Without the framing of chunks.
  bool timed_out = false;
  int64_t elapsed_ns = 0;

  bool ok() const { return status >= 200 && status < 300; }
  std::string header(std::string_view name) const;
  Json json() const { return Json::parse(body); }
  /// The body as server-sent events. Those without data are left out.
  std::vector<ServerEvent> events() const;
};

/// An HTTP/1.1 client of one service. It keeps its connections, opens another for each request that
/// overlaps, and waits for a service that is starting again. Each reply's status is a feature.
class Http {
 public:
  struct Options {
    int64_t bound_ms = 30'000;
    bool must_reply = true;  ///< Silence for `bound_ms` is a finding, not just Reply::timed_out.
    bool quiet = false;      ///< Leaves replies out of the run's output.
  };
  using Ticket = size_t;

  Http(std::string host, int port) : Http(std::move(host), port, Options()) {}
  Http(std::string host, int port, Options options);

  Reply call(const Request& request) { return finish(start(request)); }
  Reply get(const std::string& path, const Words& headers = {});
  Reply post(const std::string& path, const std::string& body, const Words& headers = {});

  /// Sends without waiting. Each ticket goes to finish() once.
  Ticket start(const Request& request);
  /// Sends any bytes and closes the sending side, so that even half a request gets an answer.
  Ticket start_raw(std::string_view bytes);
  Reply finish(Ticket ticket);

  /// Opens connections ahead of need: before the snapshot, they cost a run nothing.
  void connect(size_t count);

  std::string encode(const Request& request) const;

 private:
  struct Connection {
    Socket socket;
    bool is_busy = false;
    bool is_last_request = false;
    std::string request_line;
    int64_t start_ns = 0;
  };

  Ticket claim_connection();
  Ticket send(std::string_view bytes);

  std::string host_;
  int port_;
  Options options_;
  std::vector<Connection> connections_;
};

}  // namespace kit
