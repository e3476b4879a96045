#include "protocols/encoding.h"
#include "protocols/models/document.h"
#include "protocols/models/message_model.h"
#include "protocols/models/rest_requests.h"

namespace reprise {
namespace {

constexpr std::string_view kHttpMethods =
    "GET|GET|POST|POST|PUT|PUT|DELETE|DELETE|PATCH|HEAD|OPTIONS|TRACE|CONNECT|PROPFIND|"
    "PROPPATCH|MKCOL|COPY|MOVE|LOCK";

constexpr std::string_view kHttpHeaders =
    "Accept: application/json;q=0.5, */*|Accept-Encoding: gzip, deflate|Accept-Language: en, *;q=0|"
    "Authorization: Basic YTph|Authorization: Bearer {{token}}|Cookie: {{cookie}}|Cookie: a=1; b=2|"
    "Authorization: Digest username=\"a\", realm=\"a\", nonce=\"1\", uri=\"/\", response=\"0\"|"
    "Cache-Control: no-cache|Connection: close|Connection: keep-alive|Content-Encoding: gzip|"
    "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13|Upgrade: h2c|"
    "Content-Range: bytes 0-1/2|Content-Type: application/json|Content-Type: application/yaml|"
    "Content-Type: application/x-www-form-urlencoded|Content-Type: text/plain; charset=utf-16|"
    "Content-Type: multipart/form-data; boundary=a|Destination: /a|Expect: 100-continue|"
    "Host: [::1]:80|If-Match: {{etag}}|If-None-Match: {{etag}}|If-None-Match: *|If-Range: {{etag}}|"
    "If-Modified-Since: Thu, 29 Feb 2024 12:00:00 GMT|Origin: http://localhost|Referer: /|"
    "Range: bytes=0-9|Range: bytes=-1,2-3,5-|TE: trailers|Transfer-Encoding: chunked|"
    "User-Agent: a/1.0|X-Forwarded-For: 127.0.0.1, ::1|X-HTTP-Method-Override: DELETE";

constexpr std::string_view kHeaderSeparators = ",; =-/\"";

std::string changed_target(std::string_view target, std::string_view donor, Values& values) {
  const std::string old(target);
  switch (values.rng.below(12)) {
    case 0:
      return donor.empty() ? values.pick("/|*|{{location}}|http://localhost/") : std::string(donor);
    case 1: {
      const std::string name = values.rng.one_in(2)
                                   ? percent_encoded(values.keyword())
                                   : values.pick("id|q|name|limit|offset|page|sort|format|path");
      return old + (contains(old, "?") ? "&" : "?") + name + "=" +
             percent_encoded(values.changed("1", name));
    }
    case 2:
      return std::string(old).insert(std::min(old.find('?'), old.size()),
                                     "/" + percent_encoded(values.changed("")));
    case 3: {
      const std::string_view path = target.substr(0, target.find('?'));
      return std::string(path.substr(0, path.rfind('/') + 1)) + values.placeholder("id");
    }
    default:
      return values.with_word_changed(target, donor, "/?&=");
  }
}

/// Escapes what would end the target early, which mostly only earns a 400.
std::string without_breaks(std::string_view target) {
  std::string out;
  for (const char c : target) out += c > ' ' && c < '\x7f' ? std::string(1, c) : "%" + hex_byte(c);
  return out;
}

std::string new_header(Values& values) {
  if (!values.rng.one_in(5)) return values.pick(kHttpHeaders);
  const std::string name = values.keyword();
  return name + ": " + values.changed("1");
}

void mutate_headers(std::string& head, const HttpMessage& donor, Values& values) {
  const HttpMessage request(head);
  const std::string_view first = request.start_line.substr(request.start_line.size());
  const uint64_t choice = values.rng.below(8);
  if (choice <= 1 || request.headers.empty()) {
    return replace_part(head, first, new_header(values) + "\r\n");
  }
  const HttpMessage::Header& header = values.rng.pick(request.headers);
  const HttpMessage::Header& other =
      donor.headers.empty() ? header : values.rng.pick(donor.headers);
  if (choice == 2) {
    replace_part(head, first, std::string(other.line));
  } else if (choice == 3) {
    replace_part(head, header.line, "");
  } else if (choice == 4 && values.rng.one_in(2)) {
    replace_part(head, header.name, values.scrambled(header.name));
  } else {
    replace_part(head, header.value,
                 values.with_word_changed(header.value, other.value, kHeaderSeparators));
  }
}

class HttpModel : public MessageModel {
 public:
  explicit HttpModel(const InputSpec& spec)
      : api_(spec.table["openapi"], spec.table["headers"]),
        schema_(spec.table["schema"]),
        protobuf_(protobuf_model(spec)) {}

  std::vector<std::string> generate(Values& values) const override {
    if (!api_.empty()) return api_.sequence(values);
    std::string head = values.pick(kHttpMethods);
    head += " " + without_breaks(changed_target("/", "", values));
    head += " HTTP/1.1\r\nHost: localhost\r\n";
    if (!head.starts_with('P')) return {head + "\r\n"};
    return {http_with_content(head + "Content-Type: application/json\r\n\r\n",
                              generate_document(Syntax::json, schema_.root(), values))};
  }

  std::vector<std::vector<std::string>> tour(Values& values) const override {
    return api_.tour(values);
  }

  void mutate(std::string& message, std::string_view donor_text, Values& values) const override {
    const HttpMessage request(message);
    const HttpMessage donor(donor_text);
    std::string head(request.head);
    // What follows a request's stated end is a body whose length was wrong or missing.
    std::string content = request.chunked ? request.content() : message.substr(head.size());
    const HttpMessage editable(head);

    const uint64_t choice = values.rng.below(content.empty() ? 16 : 30);
    if (choice == 0) {
      message = values.rng.one_in(2) ? values.scrambled(message)
                                     : values.with_word_changed(message, donor_text, " \r\n");
      return;
    }
    if (choice == 1) {
      replace_part(head, editable.method, values.pick(kHttpMethods));
    } else if (choice <= 9) {
      const std::string target = changed_target(request.target, donor.target, values);
      replace_part(head, editable.target, values.rng.one_in(10) ? target : without_breaks(target));
    } else if (choice <= 14) {
      mutate_headers(head, donor, values);
    } else if (choice == 15 && !donor.body.empty()) {
      content = donor.content();
    } else {
      mutate_content(content, request, donor.content(), values);
    }
    message = values.rng.one_in(30) ? head + content : http_with_content(head, content);
  }

  std::string replaced(std::string_view message, Extent part,
                       std::string_view with) const override {
    std::string text = MessageModel::replaced(message, part, with);
    const HttpMessage request(message);
    if (part.start < request.head.size() || request.chunked) return text;
    return http_with_content(request.head, std::string_view(text).substr(request.head.size()));
  }

 private:
  void mutate_content(std::string& content, const HttpMessage& request, std::string_view donor,
                      Values& values) const {
    const std::string type = lowered(request.header("content-type"));
    const Schema declared = api_.body_schema(request);
    const Schema schema = declared ? declared : schema_.root();
    if (values.rng.one_in(10)) {
      content = values.changed(content);
    } else if (contains(type, "protobuf")) {
      protobuf_->mutate(content, donor, values);
    } else if (contains(type, "yaml")) {
      mutate_document(content, Syntax::yaml, schema, donor, values);
    } else if (contains(type, "json") || content.find_first_of("{[") == 0) {
      mutate_document(content, Syntax::json, schema, donor, values);
    } else {
      content = values.with_word_changed(content, donor, "&= \r\n;\"<>/#{},");
    }
  }

  RestRequests api_;
  SchemaFile schema_;
  std::unique_ptr<MessageModel> protobuf_;
};

}  // namespace

std::unique_ptr<MessageModel> http_model(const InputSpec& spec) {
  return std::make_unique<HttpModel>(spec);
}

}  // namespace reprise
