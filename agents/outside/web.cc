#include "agents/outside/web.h"

#include <sys/socket.h>
#include <unistd.h>

#include <thread>
#include <utility>

#include "base/text.h"
#include "base/whole_file.h"
#include "protocols/http_message.h"

namespace reprise::outside {
namespace {

void send_text(BIO* stream, const std::string& text) {
  BIO_write(stream, text.data(), static_cast<int>(text.size()));
}

/// Reads the body too: closing a connection with bytes unread would reset it.
std::string read_request(BIO* stream) {
  std::string text;
  std::string piece(1 << 16, '\0');
  bool has_invited = false;
  for (size_t got = 0; BIO_read_ex(stream, piece.data(), piece.size(), &got) == 1;) {
    const HttpMessage request(text.append(piece, 0, got));
    if (request.complete) break;
    if (request.has_whole_head && request.find("expect") && !std::exchange(has_invited, true))
      send_text(stream, "HTTP/1.1 100 Continue\r\n\r\n");
  }
  return text;
}

bool path_matches(std::string_view pattern, std::string_view target) {
  if (pattern.empty()) return true;
  if (pattern.ends_with('*')) return target.starts_with(pattern.substr(0, pattern.size() - 1));
  return pattern == target || pattern == target.substr(0, target.find('?'));
}

std::string reply_for(const HttpMessage& request, const Site& site) {
  for (const Json& reply : site.replies) {
    const std::string& method = reply["method"].text;
    if (reply["port"].number() != site.port || (!method.empty() && method != request.method) ||
        lowered(reply["host"].text) != lowered(text_before(request.header("host"), ":")) ||
        !path_matches(reply["path"].text, request.target)) {
      continue;
    }
    const std::string& file = reply["file"].text;
    const std::optional<std::string> body = file.empty() ? reply["body"].text : contents_of(file);
    if (!body) continue;
    return "HTTP/1.1 " + reply["status"].text + " \r\nConnection: close\r\n" +
           reply["headers"].text + "Content-Length: " + std::to_string(body->size()) + "\r\n\r\n" +
           (request.method == "HEAD" ? "" : *body);
  }
  return "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
}

void serve_connection(int fd, const Site& site) {
  BIO* stream = BIO_new_socket(fd, BIO_CLOSE);
  if (site.tls != nullptr) stream = BIO_push(BIO_new_ssl(site.tls, /*client=*/0), stream);
  const std::string text = read_request(stream);
  const HttpMessage request(text);
  if (!request.target.empty()) send_text(stream, reply_for(request, site));
  BIO_free_all(stream);
}

}  // namespace

void serve_web(int listener, const Site& site) {
  while (true) {
    const int fd = accept(listener, nullptr, nullptr);
    if (fd >= 0) std::thread(serve_connection, fd, site).detach();
  }
}

std::optional<std::string> contents_of(const std::string& path) {
  return access(path.c_str(), R_OK) == 0 ? std::optional(read_whole(path)) : std::nullopt;
}

}  // namespace reprise::outside
