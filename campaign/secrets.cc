#include "campaign/secrets.h"

#include <cstdlib>
#include <cstring>

#include "base/files.h"

namespace reprise::campaign {
namespace {

std::string take_variable(const std::string& name) {
  char* place = std::getenv(name.c_str());
  if (place == nullptr) return "";
  std::string value = place;
  ::unsetenv(name.c_str());
  // /proc/PID/environ shows the original strings for as long as the process lives.
  ::explicit_bzero(place, value.size());
  return value;
}

}  // namespace

Secrets Secrets::take(std::vector<std::string> more) {
  more.insert(more.end(), {kApiToken, kWebhookSecret, kDatabasePassword, kRedisPassword, kS3KeyId,
                           kS3SecretKey, kS3SessionToken});
  Secrets secrets;
  for (const std::string& name : more) {
    if (name.empty()) continue;
    std::string value = take_variable(name);
    const std::string file = take_variable(name + "_FILE");
    if (value.empty() && !file.empty()) value = read_text_file(file);
    value.erase(value.find_last_not_of("\r\n") + 1);
    if (!value.empty()) secrets.values_[name] = value;
  }
  return secrets;
}

std::string Secrets::operator[](const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

std::string Secrets::redacted(std::string text) const {
  constexpr std::string_view kMask = "[secret]";
  for (const auto& [name, value] : values_) {
    for (size_t at = 0; (at = text.find(value, at)) != std::string::npos; at += kMask.size())
      text.replace(at, value.size(), kMask);
  }
  return text;
}

bool has_credentials(std::string_view url) {
  if (url.find("password=") != std::string_view::npos) return true;
  const size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return false;
  std::string_view authority = url.substr(scheme + 3);
  authority = authority.substr(0, authority.find('/'));
  const size_t at = authority.rfind('@');
  // Git hosts take a token in place of the user's name.
  return at != std::string_view::npos && (url.starts_with("http") || authority.find(':') < at);
}

}  // namespace reprise::campaign
