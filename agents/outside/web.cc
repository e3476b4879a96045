#include "agents/outside/web.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/text.h"

namespace reprise::outside {
namespace {

struct WebRequest {
  std::string method;
  std::string target;
  std::string host;
};

/// Without its line end. Empty at the end of the stream too.
std::string next_line(BIO* stream) {
  char piece[1024];
  std::string line;
  while (!line.ends_with('\n') && BIO_gets(stream, piece, sizeof piece) > 0) line += piece;
  return std::string(trimmed(line));
}

void skip_bytes(BIO* stream, size_t count) {
  char piece[4096];
  for (size_t got = 0; count > 0; count -= got) {
    if (BIO_read_ex(stream, piece, std::min(count, sizeof piece), &got) != 1) return;
  }
}

void send_text(BIO* stream, const std::string& text) {
  BIO_write(stream, text.data(), static_cast<int>(text.size()));
  BIO_flush(stream);
}

/// Reads the body too: closing a connection with bytes unread would reset it.
WebRequest read_request(BIO* stream) {
  WebRequest request;
  std::istringstream(next_line(stream)) >> request.method >> request.target;
  size_t length = 0;
  bool is_chunked = false;
  for (std::string line; !(line = next_line(stream)).empty();) {
    std::string_view value = line;
    const std::string name(take_until(value, ":"));
    const auto is = [&](const char* wanted) { return strcasecmp(name.c_str(), wanted) == 0; };
    if (is("Content-Length")) length = std::strtoul(std::string(value).c_str(), nullptr, 10);
    if (is("Host")) request.host = trimmed(take_until(value, ":"));
    if (is("Expect")) send_text(stream, "HTTP/1.1 100 Continue\r\n\r\n");
    is_chunked |= is("Transfer-Encoding");
  }
  skip_bytes(stream, length);
  while (is_chunked) {
    length = std::strtoul(next_line(stream).c_str(), nullptr, 16);
    skip_bytes(stream, length);
    next_line(stream);
    is_chunked = length > 0;
  }
  return request;
}

bool path_matches(std::string_view pattern, std::string_view target) {
  if (pattern.empty()) return true;
  if (pattern.ends_with('*')) return target.starts_with(pattern.substr(0, pattern.size() - 1));
  return pattern == target || pattern == target.substr(0, target.find('?'));
}

std::string reply_for(const WebRequest& request, const Site& site) {
  for (const Json& reply : site.replies) {
    const std::string& method = reply["method"].text;
    if (reply["port"].number() != site.port || (!method.empty() && method != request.method) ||
        strcasecmp(reply["host"].text.c_str(), request.host.c_str()) != 0 ||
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
  stream = BIO_push(BIO_new(BIO_f_buffer()), stream);
  const WebRequest request = read_request(stream);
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
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

}  // namespace reprise::outside
