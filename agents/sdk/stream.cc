#include "stream.h"

#include <err.h>

#include <cstdlib>
#include <utility>

#include "script.h"

namespace kit {
namespace {

constexpr int64_t kStreamBoundMs = 30'000;

}  // namespace

Address address_of(const std::string& name) {
  const std::string text = option(name);
  if (text.starts_with('/')) return {text};
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos) errx(2, "give --%s=HOST:PORT", name.c_str());
  return {text.substr(0, colon), atoi(&text[colon + 1])};
}

Http http_at(const std::string& name, Http::Options options) {
  const Address address = address_of(name);
  return {address.host, address.port, options};
}

void Stream::close() {
  socket_.close();
  unread_.clear();
}

void Stream::send(std::string_view bytes) {
  const int64_t deadline_ms = now_ms() + kStreamBoundMs;
  if (!is_open()) {
    const Address address = address_of(name_);
    unread_.clear();
    socket_ = Socket(address.host, address.port, SOCK_STREAM, deadline_ms);
    KIT_CHECK("bounded-reply", is_open(), "--%s takes no connections", name_);
  }
  // A service may answer and hang up before it has read everything, so the next read decides.
  socket_.send(bytes, deadline_ms);
}

std::string Stream::finish() {
  shutdown(socket_.fd(), SHUT_WR);
  while (fill()) continue;
  return std::exchange(unread_, {});
}

bool Stream::fill() {
  const std::string more = socket_.receive(now_ms() + kStreamBoundMs);
  unread_ += more;
  if (!more.empty()) return true;
  KIT_CHECK("bounded-reply", !is_open(), "no reply from --%s within %ld ms", name_, kStreamBoundMs);
  socket_.close();
  return false;
}

std::string Stream::read_line() {
  while (!contains(unread_, "\n") && fill()) continue;
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

std::string Stream::read(size_t size) {
  while (unread_.size() < size && fill()) continue;
  std::string bytes = unread_.substr(0, size);
  unread_.erase(0, size);
  return bytes;
}

}  // namespace kit
