// What may go without TLS: only that which never leaves this host.
#pragma once

#include <string>

namespace reprise {

/// `localhost`, or a literal address of the loopback interface. Nothing is looked up.
bool is_loopback_host(const std::string& host);

/// Whether `url`, as libcurl reads it, names such a host.
bool is_loopback_url(const std::string& url);

/// Whether a request to `url` would cross a network in the clear.
inline bool is_plain_remote_url(const std::string& url) {
  return !url.starts_with("https://") && !is_loopback_url(url);
}

}  // namespace reprise
