#include "protocols/models/rest_requests.h"

#include <algorithm>

#include "protocols/encoding.h"
#include "protocols/models/document.h"

namespace reprise {
namespace {

const Json& body_types(const Operation& operation, const Json& document) {
  return (*operation.definition)["requestBody"].resolved(document)["content"];
}

std::string bare_text(const Json& value) {
  return value.kind == Json::Kind::array ? bare_text(value.at(0))
         : value.is_container()          ? std::string(value.source)
                                         : value.text;
}

/// No number, boolean or usual id, but it may stand in a URL as it is.
constexpr std::string_view kOddValue = "x!=@:(";
constexpr std::string_view kPartBoundary = "reprise-part";

/// An API file may declare a range such as */*, but a request has to name one type.
std::string type_to_send(const std::string& declared, const Json& schema) {
  const std::string type = bare_media_type(declared);
  if (type == "multipart/form-data" || type == "multipart/*")
    return "multipart/form-data; boundary=" + std::string(kPartBoundary);
  if (!contains(type, "*")) return declared;
  if (type.starts_with("text/")) return "text/plain";
  if (type.starts_with("image/")) return "image/png";
  const bool is_json = schema["format"].text != "binary" &&
                       (type.starts_with("*/") || type.starts_with("application/"));
  return is_json ? "application/json" : "application/octet-stream";
}

std::string parts_of(const Json& form, const Json& schema) {
  const std::string boundary = "--" + std::string(kPartBoundary);
  std::string body;
  for (const Json& member : form) {
    const bool is_file = schema["properties"][member.key]["format"].text == "binary";
    body.append(boundary).append("\r\nContent-Disposition: form-data; name=");
    body.append(json_quote(member.key)).append(is_file ? "; filename=\"file\"" : "");
    body.append("\r\n\r\n").append(bare_text(member)).append("\r\n");
  }
  return body + boundary + "--\r\n";
}

std::string body_of_type(std::string_view type, const Json& schema, const Json& document,
                         Values& values) {
  std::string text = generate_document(contains(type, "yaml") ? Syntax::yaml : Syntax::json,
                                       Schema(schema, document), values);
  if (contains(type, "json") || contains(type, "yaml")) return text;
  const Json value = Json::parse(text);
  if (type.starts_with("multipart/form-data")) return parts_of(value, schema.resolved(document));
  if (!contains(type, "urlencoded")) return bare_text(value);
  std::string form;
  for (const Json& member : value) {
    form.append(form.empty() ? "" : "&").append(percent_encoded(member.key));
    form.append("=").append(percent_encoded(bare_text(member)));
  }
  return form;
}

}  // namespace

std::vector<std::string> RestRequests::ways_to(const Operation& goal, bool creates,
                                               Values& values) const {
  std::vector<std::string> requests;
  for (size_t end = 0; (end = goal.path.find("/{", end)) != kNowhere; ++end) {
    const std::string_view collection = std::string_view(goal.path).substr(0, end + 1);
    const Operation* way = nullptr;
    for (const Operation& other : operations_) {
      if (!collection.starts_with(other.path) || other.path.size() < end) continue;
      if ((creates && other.method == "POST") || (way == nullptr && other.method == "GET"))
        way = &other;
    }
    if (way != nullptr)
      requests.push_back(request(*way, {.only_required = way->method == "GET"}, values));
  }
  return requests;
}

std::vector<std::string> RestRequests::sequence(Values& values) const {
  const Operation& goal = values.rng.pick(operations_);
  const auto some_request = [&](const Operation& operation) {
    return request(operation, {.has_own_id = values.rng.one_in(4)}, values);
  };
  std::vector<std::string> requests = ways_to(goal, /*creates=*/true, values);
  requests.push_back(some_request(goal));

  std::vector<const Operation*> related;
  const std::string collection = goal.path.substr(0, goal.path.rfind("/{"));
  for (const Operation& other : operations_) {
    if (other.path.starts_with(collection)) related.push_back(&other);
  }
  for (uint64_t more = values.rng.below(4); more > 0; --more) {
    requests.push_back(some_request(*values.rng.pick(related)));
  }
  return requests;
}

Schema RestRequests::body_schema(const HttpMessage& request) const {
  const Operation* operation = find_operation(operations_, request.method, request.path());
  return operation ? Schema(body_types(*operation, document_).at(0)["schema"], document_)
                   : Schema();
}

std::string RestRequests::request(const Operation& operation, const Twist& twist,
                                  Values& values) const {
  std::string path = operation.path;
  std::string query;
  std::string headers = "Host: localhost\r\n" + (twist.has_credentials ? credentials() : "");
  for (const Json* parameter : operation.parameters) {
    const std::string& name = (*parameter)["name"].text;
    const std::string& place = (*parameter)["in"].text;
    const bool is_optional =
        place != "path" && !(*parameter)["required"].is_true() && parameter != twist.spoilt;
    if (parameter == twist.left_out ||
        (is_optional && (twist.only_required || values.rng.one_in(2))))
      continue;
    const std::string sample = Schema((*parameter)["schema"], document_).generate(values);
    std::string value = parameter == twist.spoilt ? std::string(kOddValue)
                                                  : percent_encoded(bare_text(Json::parse(sample)));
    if (place == "path") {
      const std::string slot = "{" + name + "}";
      const size_t at = operation.path.find(slot);
      if (at == kNowhere || path.find(slot) != path.rfind(slot) || contains(path, "{" + slot)) {
        continue;
      }
      // An outer resource was created before the inner ones, so its id is further back.
      const auto age = std::count(operation.path.begin() + at, operation.path.end(), '{');
      if (parameter != twist.spoilt && !(twist.has_own_id && age == 1)) {
        value = "{{" + name + (age > 1 ? "." + std::to_string(age) : "") + "}}";
      }
      path = replaced(path, slot, value);
    } else if (place == "query") {
      query.append(query.empty() ? "?" : "&").append(name).append("=").append(value);
    } else {
      headers.append(place == "cookie" ? "Cookie: " + name + "=" : name + ": ");
      headers.append(value).append("\r\n");
    }
  }

  std::string body;
  if (const Json& types = body_types(operation, document_); types.at(0)) {
    const Json& media = values.rng.pick(types.children);
    const std::string type = type_to_send(media.key, media["schema"].resolved(document_));
    headers += "Content-Type: " + type + "\r\n";
    body = body_of_type(type, media["schema"], document_, values);
  } else if (operation.method.starts_with('P')) {
    headers += "Content-Length: 0\r\n";
  }
  return http_with_content(
      operation.method + " " + path + query + " HTTP/1.1\r\n" + headers + "\r\n", body);
}

std::string RestRequests::credentials() const {
  std::string given;
  for (const Json& header : headers_) given += header.key + ": " + header.text + "\r\n";
  if (!given.empty()) return given;
  for (const Json& entry : document_["components"]["securitySchemes"]) {
    const Json& scheme = entry.resolved(document_);
    if (scheme["in"].text == "header") return scheme["name"].text + ": {{token}}\r\n";
    if (scheme["in"].text == "cookie") return "Cookie: {{cookie}}\r\n";
    if (lowered(scheme["scheme"].text) == "bearer" || scheme["flows"]) {
      return "Authorization: Bearer {{token}}\r\n";
    }
  }
  return {};
}

std::string percent_encoded(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const bool is_safe = c > ' ' && c < '\x7f' && !contains("\"#%&+/<>?\\", {&c, 1});
    out += is_safe ? std::string(1, c) : "%" + hex_byte(c);
  }
  return out;
}

}  // namespace reprise
