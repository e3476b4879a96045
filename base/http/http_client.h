#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace reprise {

struct HttpRequest {
  std::string method = "GET";
  std::string url;  ///< http or https. It appears in errors, so it holds no secret.
  std::vector<std::string> headers;  ///< "Name: value".
  std::string body;
  fs::path body_file;   ///< If set, the body is streamed from here.
  fs::path reply_file;  ///< If set, the body of a 2xx reply is streamed to here.
  std::string user;     ///< With `password`: basic authentication, or the keys for `aws_scope`.
  std::string password;
  std::string aws_scope;     ///< "REGION:SERVICE" signs the request with AWS Signature Version 4.
  int timeout_seconds = 60;  ///< For connecting, and for a transfer that stands still.
};

struct HttpReply {
  int status = 0;
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  std::string body;

  bool ok() const { return status / 100 == 2; }
  /// Empty if absent.
  std::string header(const std::string& lower_case_name) const;
};

/// Follows no redirect, which could carry a token to another host. Any status is a reply. Throws
/// HostError if there is none, or if a body held in memory passes 64 MiB. Safe on any thread.
HttpReply send_http(const HttpRequest& request);

/// Percent-encodes all but unreserved characters.
std::string url_encoded(std::string_view text);

}  // namespace reprise
