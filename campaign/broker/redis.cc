#include "campaign/broker/redis.h"

#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include "base/http/loopback.h"
#include "base/text.h"
#include "campaign/patience.h"

namespace reprise::campaign {
namespace {

std::string encoded_command(const Redis::Command& command) {
  std::vector<const char*> words;
  std::vector<size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const int size =
      redisFormatCommandArgv(&text, static_cast<int>(words.size()), words.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owner(text, redisFreeCommand);
  return {text, static_cast<size_t>(size)};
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

Redis::Redis(const std::string& url, std::string password, TlsIdentity identity)
    : password_(std::move(password)),
      identity_(std::move(identity)),
      has_tls_(url.starts_with("rediss://")),
      reader_(nullptr, redisReaderFree) {
  std::string rest(has_tls_ || url.starts_with("redis://") ? text_after(url, "://") : "");
  if (const size_t slash = rest.find('/'); slash != std::string::npos) {
    database_ = rest.substr(slash + 1);
    rest.resize(slash);
  }
  if (const size_t at = rest.find('@'); at != std::string::npos) {
    user_ = rest.substr(0, at);
    rest.erase(0, at + 1);
  }
  const std::optional<HostAndPort> server = parse_host_and_port(rest, 6379);
  if (!server) throw UsageError("the broker must be rediss://[USER@]HOST[:PORT][/DATABASE]");
  if (!has_tls_ && !is_loopback_host(server->host)) {
    throw UsageError(fmt::format(
        "the broker {} is not on loopback, so it needs TLS; write rediss:// in place of redis://",
        server->host));
  }
  server_ = *server;
}

void Redis::connect() {
  connection_.emplace(server_);
  reader_.reset(redisReaderCreate());
  if (!reader_) throw std::bad_alloc();
  if (has_tls_) connection_->start_tls(server_.host, identity_);
  std::vector<Command> opening;
  if (!password_.empty())
    opening.push_back(user_.empty() ? Command{"AUTH", password_}
                                    : Command{"AUTH", user_, password_});
  if (!database_.empty()) opening.push_back({"SELECT", database_});
  for (const RedisReply& reply : exchange(opening)) {
    if (reply.is_error) throw Unavailable(reply.text);
  }
}

std::vector<RedisReply> Redis::exchange(const std::vector<Command>& commands) {
  std::string request;
  for (const Command& command : commands) request += encoded_command(command);
  Connection& connection = connection_.value();
  connection.send(request);
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) {
    void* reply = nullptr;
    if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) throw Unavailable(reader_->errstr);
    const std::unique_ptr<void, void (*)(void*)> owner(reply, freeReplyObject);
    if (reply != nullptr) {
      replies.push_back(copy_of_reply(*static_cast<redisReply*>(reply)));
    } else {
      const std::string more = connection.receive();
      redisReaderFeed(reader_.get(), more.data(), more.size());
    }
  }
  return replies;
}

std::vector<RedisReply> Redis::pipeline(const std::vector<Command>& commands) {
  try {
    if (!connection_) connect();
    return exchange(commands);
  } catch (const Unavailable& error) {
    connection_.reset();
    throw Unavailable(fmt::format("Redis at {}:{}: {}", server_.host, server_.port, error.what()));
  } catch (...) {
    // It may be one that has not got as far as TLS.
    connection_.reset();
    throw;
  }
}

RedisReply Redis::call(const Command& command) { return checked(pipeline({command})[0]); }

// Loading, out of memory, read-only after a failover: all of them pass.
RedisReply Redis::checked(RedisReply reply) {
  if (reply.is_error) throw Unavailable("Redis: " + reply.text);
  return reply;
}

}  // namespace reprise::campaign
