#pragma once

#include <memory>
#include <string>
#include <vector>

struct redisContext;

namespace reprise::campaign {

/// A string, a number as text, or a list. Nil is empty.
struct RedisReply {
  std::string text;
  std::vector<RedisReply> items;
  bool is_error = false;
};

/// One connection, made when first needed and again after it breaks.
class Redis {
 public:
  using Command = std::vector<std::string>;

  /// The URL is redis://[USER@]HOST[:PORT][/DATABASE]. Throws UsageError if it is not.
  Redis(const std::string& url, std::string password);

  /// Throws Unavailable if there is no reply, or it is an error.
  RedisReply call(const Command& command);

  /// In one round trip. Errors are returned, not thrown.
  std::vector<RedisReply> pipeline(const std::vector<Command>& commands);

  /// Throws Unavailable for a reply that is an error.
  static RedisReply checked(RedisReply reply);

 private:
  void connect();

  std::string user_;
  std::string password_;
  std::string host_;
  std::string port_ = "6379";
  std::string database_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace reprise::campaign
