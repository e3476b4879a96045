#include "campaign/broker/redis.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/fd.h"
#include "campaign/net/host_and_port.h"
#include "campaign/patience.h"

namespace reprise::campaign {
namespace {

/// hiredis's own socket would stay open in child processes, password accepted and all.
Fd connect_to_redis(const std::string& host, const std::string& port) {
  const auto refusal = [&](const char* cause) {
    return Unavailable(fmt::format("Redis at {}:{}: {}", host, port, cause));
  };
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), port.c_str(), &wanted, &found); code != 0)
    throw refusal(::gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  int error = 0;
  for (; found != nullptr; found = found->ai_next) {
    Fd socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval timeout{.tv_sec = 10};
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (::connect(socket.get(), found->ai_addr, found->ai_addrlen) == 0) return socket;
    error = errno;
  }
  throw refusal(std::strerror(error));
}

RedisReply copy_of_reply(const redisReply& reply) {
  RedisReply copy{.is_error = reply.type == REDIS_REPLY_ERROR};
  if (reply.type == REDIS_REPLY_INTEGER) copy.text = std::to_string(reply.integer);
  if (reply.str != nullptr) copy.text.assign(reply.str, reply.len);
  for (size_t i = 0; i < reply.elements; ++i)
    copy.items.push_back(copy_of_reply(*reply.element[i]));
  return copy;
}

}  // namespace

Redis::Redis(const std::string& url, std::string password)
    : password_(std::move(password)), context_(nullptr, redisFree) {
  constexpr std::string_view kScheme = "redis://";
  std::string rest = url.starts_with(kScheme) ? url.substr(kScheme.size()) : "";
  if (const size_t slash = rest.find('/'); slash != std::string::npos) {
    database_ = rest.substr(slash + 1);
    rest.resize(slash);
  }
  if (const size_t at = rest.find('@'); at != std::string::npos) {
    user_ = rest.substr(0, at);
    rest.erase(0, at + 1);
  }
  const std::optional<HostAndPort> server = parse_host_and_port(rest, 6379);
  if (!server) throw UsageError("the broker must be redis://[USER@]HOST[:PORT][/DATABASE]");
  host_ = server->host;
  port_ = std::to_string(server->port);
}

void Redis::connect() {
  const Fd socket = connect_to_redis(host_, port_);
  context_.reset(redisConnectFd(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)));
  if (!context_) throw std::bad_alloc();
  try {
    if (!password_.empty())
      call(user_.empty() ? Command{"AUTH", password_} : Command{"AUTH", user_, password_});
    if (!database_.empty()) call({"SELECT", database_});
  } catch (const Unavailable&) {
    context_.reset();
    throw;
  }
}

std::vector<RedisReply> Redis::pipeline(const std::vector<Command>& commands) {
  if (!context_) connect();
  for (const Command& command : commands) {
    std::vector<const char*> words;
    std::vector<size_t> sizes;
    for (const std::string& word : command) {
      words.push_back(word.data());
      sizes.push_back(word.size());
    }
    redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(),
                           sizes.data());
  }
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) {
    void* reply = nullptr;
    if (redisGetReply(context_.get(), &reply) != REDIS_OK) {
      const std::string message = fmt::format("Redis at {}:{}: {}", host_, port_, context_->errstr);
      context_.reset();
      throw Unavailable(message);
    }
    const std::unique_ptr<void, void (*)(void*)> owner(reply, freeReplyObject);
    replies.push_back(copy_of_reply(*static_cast<redisReply*>(reply)));
  }
  return replies;
}

RedisReply Redis::call(const Command& command) { return checked(pipeline({command})[0]); }

// Loading, out of memory, read-only after a failover: all of them pass.
RedisReply Redis::checked(RedisReply reply) {
  if (reply.is_error) throw Unavailable("Redis: " + reply.text);
  return reply;
}

}  // namespace reprise::campaign
