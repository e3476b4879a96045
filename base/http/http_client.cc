#include "base/http/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/http/loopback.h"

namespace reprise {
namespace {

constexpr size_t kMaxHttpBodyBytes = 64 << 20;

using CurlHandle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using CurlHeaders = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;
using StdioFile = std::unique_ptr<FILE, int (*)(FILE*)>;

CurlHandle new_curl_handle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CurlHandle handle(started == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  if (!handle) throw HostError("cannot start libcurl");
  return handle;
}

StdioFile open_if_named(const fs::path& path, const char* mode) {
  StdioFile file(path.empty() ? nullptr : std::fopen(path.c_str(), mode), std::fclose);
  if (!path.empty() && !file) throw_errno("cannot open " + path.string());
  return file;
}

int http_status(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

struct BodySink {
  CURL* curl;
  FILE* file;
  std::string& text;

  static size_t take(char* data, size_t /*one*/, size_t size, void* self) {
    const auto& sink = *static_cast<BodySink*>(self);
    if (sink.file != nullptr && http_status(sink.curl) / 100 == 2)
      return std::fwrite(data, 1, size, sink.file);
    if (sink.text.size() + size > kMaxHttpBodyBytes) return 0;
    sink.text.append(data, size);
    return size;
  }
};

void set_http_body(CURL* curl, const HttpRequest& request, FILE* file) {
  if (file != nullptr) {
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READDATA, file);
    curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE,
                     static_cast<curl_off_t>(fs::file_size(request.body_file)));
  } else if (request.method == "HEAD") {
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  } else if (request.method != "GET" && request.method != "DELETE") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
  }
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
}

void set_http_credentials(CURL* curl, const HttpRequest& request) {
  if (request.user.empty()) return;
  curl_easy_setopt(curl, CURLOPT_USERNAME, request.user.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, request.password.c_str());
  if (!request.aws_scope.empty())
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, ("aws:amz:" + request.aws_scope).c_str());
}

std::map<std::string, std::string> reply_headers(CURL* curl) {
  std::map<std::string, std::string> headers;
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    std::string name = header->name;
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    std::string& value = headers[name];
    value.append(value.empty() ? "" : ", ").append(header->value);
  }
  return headers;
}

}  // namespace

std::string HttpReply::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

HttpReply send_http(const HttpRequest& request) {
  const CurlHandle handle = new_curl_handle();
  CURL* curl = handle.get();
  // Many servers never answer an Expect header. libcurl 7.88 would sign one that is suppressed.
  const char* first_header = request.aws_scope.empty() ? "Expect:" : "User-Agent: reprise";
  CurlHeaders headers(curl_slist_append(nullptr, first_header), curl_slist_free_all);
  for (const std::string& header : request.headers)
    curl_slist_append(headers.get(), header.c_str());
  const StdioFile source = open_if_named(request.body_file, "rbe");
  const StdioFile destination = open_if_named(request.reply_file, "wbe");
  HttpReply reply;
  BodySink sink{curl, destination.get(), reply.body};

  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "reprise");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, long{request.timeout_seconds});
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, long{request.timeout_seconds});
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, BodySink::take);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &sink);
  // A proxy would carry a plain request off this host.
  if (is_loopback_url(request.url)) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  if (const char* authorities = std::getenv("SSL_CERT_FILE"))
    curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
  set_http_body(curl, request, source.get());
  set_http_credentials(curl, request);

  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    throw HostError(
        fmt::format("{} {}: {}", request.method, request.url, curl_easy_strerror(code)));
  }
  if (destination && std::fflush(destination.get()) != 0)
    throw_errno("cannot write " + request.reply_file.string());
  reply.status = http_status(curl);
  reply.headers = reply_headers(curl);
  return reply;
}

std::string url_encoded(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

}  // namespace reprise
