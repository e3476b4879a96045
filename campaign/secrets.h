#pragma once

#include <map>
#include <string>
#include <vector>

namespace reprise::campaign {

inline constexpr char kApiToken[] = "REPRISE_TOKEN";
inline constexpr char kWebhookSecret[] = "REPRISE_WEBHOOK_SECRET";
inline constexpr char kDatabasePassword[] = "PGPASSWORD";
inline constexpr char kRedisPassword[] = "REDIS_PASSWORD";
inline constexpr char kS3KeyId[] = "AWS_ACCESS_KEY_ID";
inline constexpr char kS3SecretKey[] = "AWS_SECRET_ACCESS_KEY";
inline constexpr char kS3SessionToken[] = "AWS_SESSION_TOKEN";

/// Tokens and passwords, by the name of their environment variable. Nothing else holds them.
class Secrets {
 public:
  Secrets() = default;

  /// Takes the variables above and `more` out of the environment, so that no child inherits them.
  /// NAME_FILE may name a file that holds the value. Call it before any thread starts.
  static Secrets take(std::vector<std::string> more);

  /// Empty if it was not set.
  std::string operator[](const std::string& name) const;

  /// For text from elsewhere, such as a server's error, before it is logged or stored.
  std::string redacted(std::string text) const;

 private:
  std::map<std::string, std::string> values_;
};

/// Whether a URL or a connection string has a password or a token in it.
bool has_credentials(std::string_view url);

}  // namespace reprise::campaign
