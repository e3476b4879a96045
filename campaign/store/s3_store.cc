#include <algorithm>

#include "base/http/http_client.h"
#include "base/log.h"
#include "campaign/digests.h"
#include "campaign/patience.h"
#include "campaign/store/store.h"

namespace reprise::campaign {
namespace {

/// The rest of an error's XML may quote the request.
std::string s3_error_code(const std::string& xml) {
  const size_t start = xml.find("<Code>");
  const size_t end = xml.find("</Code>");
  return start < end && end != std::string::npos ? printable(xml.substr(start + 6, end - start - 6))
                                                 : "";
}

class S3Store : public Store {
 public:
  explicit S3Store(S3Options options) : options_(std::move(options)) {}

  void put(const fs::path& file, const std::string& address) override {
    // Without the right to list the bucket, a missing object is a 403.
    if (send({.method = "HEAD"}, address, {403, 404}).ok()) return;
    send({.method = "PUT", .body_file = file}, address);
  }

  fs::path fetch(const std::string& address) override {
    fs::path cached = options_.cache / checked_address(address);
    if (fs::exists(cached) && sha256_of_file(cached) == address) {
      fs::last_write_time(cached, fs::file_time_type::clock::now());
      return cached;
    }
    const TemporaryFolder unfinished(options_.cache);
    const fs::path file = unfinished.path() / "object";
    if (!send({.reply_file = file}, address, {404}).ok())
      throw LostObject(url_of(address) + ": missing from the store");
    if (sha256_of_file(file) != address) throw LostObject(url_of(address) + ": damaged");
    fs::rename(file, cached);
    return cached;
  }

  void remove(const std::string& address) override {
    send({.method = "DELETE"}, address, {404});
    fs::remove(options_.cache / address);
  }

 private:
  std::string url_of(const std::string& address) const {
    return options_.url + "/" + checked_address(address);
  }

  HttpReply send(HttpRequest request, const std::string& address,
                 const std::vector<int>& tolerated = {}) const {
    request.url = url_of(address);
    request.user = options_.key_id;
    request.password = options_.secret_key;
    request.aws_scope = options_.region + ":s3";
    // The signature covers this hash, and the server checks the body against it.
    request.headers.push_back("x-amz-content-sha256: " +
                              (request.body_file.empty() ? sha256_of("") : address));
    if (!options_.session_token.empty())
      request.headers.push_back("x-amz-security-token: " + options_.session_token);
    HttpReply reply;
    try {
      reply = send_http(request);
    } catch (const HostError& error) {
      throw Unavailable(error.what());
    }
    if (reply.ok() || std::count(tolerated.begin(), tolerated.end(), reply.status) != 0)
      return reply;
    const std::string message = fmt::format("{} {}: status {} {}", request.method, request.url,
                                            reply.status, s3_error_code(reply.body));
    if (reply.status >= 500 || reply.status == 429) throw Unavailable(message);
    throw HostError(message);
  }

  S3Options options_;
};

}  // namespace

std::unique_ptr<Store> s3_store(S3Options options) {
  return std::make_unique<S3Store>(std::move(options));
}

}  // namespace reprise::campaign
