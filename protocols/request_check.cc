#include "protocols/request_check.h"

#include <map>
#include <set>

#include "base/text.h"
#include "protocols/schema_check.h"

namespace reprise {
namespace {

/// The values that a request has, by their place and name, such as "query limit".
using GivenValues = std::multimap<std::string, std::string>;

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto byte =
        text.size() >= 3 && text[0] == '%' ? to_number(text.substr(1, 2), 16) : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

GivenValues values_given(const HttpMessage& request, const Operation& operation) {
  GivenValues given;
  std::string_view path = request.path();
  for (std::string_view pattern = operation.path; !pattern.empty();) {
    const std::string_view slot = take_until(pattern, "/");
    const std::string_view segment = take_until(path, "/");
    if (slot.starts_with('{') && slot.ends_with('}'))
      given.emplace("path " + std::string(slot.substr(1, slot.size() - 2)),
                    percent_decoded(segment));
  }
  for (std::string_view pair : split_text(text_after(request.target, "?"), '&')) {
    const std::string name = percent_decoded(take_until(pair, "="));
    given.emplace("query " + name, percent_decoded(pair));
  }
  for (const HttpMessage::Header& header : request.headers) {
    given.emplace("header " + lowered(header.name), header.value);
  }
  return given;
}

/// Removes what may be credentials, and returns whether there were any.
bool take_credentials(GivenValues& given, const Json& document) {
  size_t count = given.erase("header authorization") + given.erase("header cookie");
  for (const Json& entry : document["components"]["securitySchemes"]) {
    const Json& scheme = entry.resolved(document);
    count += given.erase("header " + lowered(scheme["name"].text));
    count += given.erase("query " + scheme["name"].text);
  }
  return count > 0;
}

bool demands_credentials(const Operation& operation, const Json& document) {
  const Json& own = (*operation.definition)["security"];
  const Json& choices = own ? own : document["security"];
  return choices.at(0) && std::ranges::all_of(choices, [](const Json& one) { return !!one.at(0); });
}

/// Whether it is written just as a client library would write it.
bool has_sound_head(const HttpMessage& request) {
  const auto is_visible = [](char c) { return c >= ' ' && c <= '~'; };
  std::string head =
      std::string(request.method) + " " + std::string(request.target) + " HTTP/1.1\r\n";
  std::set<std::string> names;
  for (const HttpMessage::Header& header : request.headers) {
    if (!names.insert(lowered(header.name)).second ||
        !std::ranges::all_of(header.value, is_visible))
      return false;
    head.append(trimmed(header.name)).append(": ").append(header.value).append("\r\n");
  }
  const bool has_length = request.find("content-length") != nullptr;
  return request.head == head + "\r\n" && request.header("host") == "localhost" &&
         std::ranges::all_of(request.target, is_visible) &&
         (!has_length || request.header("content-length") == std::to_string(request.body.size()));
}

void check_value(const std::string& text, const Json& schema, const Json& document,
                 const std::string& name, RequestCheck& check) {
  const Json value = Json::parse(text);
  const std::string violation = value ? schema_violation(value, schema, document) : "$ is not JSON";
  // What only the server may write is required of its replies alone.
  if (violation.ends_with(" is missing") && contains(document.source, "\"readOnly\"")) {
    check.is_surely_valid = false;
  } else if (!violation.empty() && check.violation.empty()) {
    check.violation = name + violation.substr(1);
  }
  check.is_surely_valid &= is_wholly_checked(value, schema, document);
}

void check_parameter(const Json& parameter, GivenValues& given, const Json& document,
                     RequestCheck& check) {
  const std::string& place = parameter["in"].text;
  const std::string& name = parameter["name"].text;
  const std::string key = place + " " + (place == "header" ? lowered(name) : name);
  const size_t count = given.count(key);
  const std::string text = count == 1 ? given.find(key)->second : "";
  given.erase(key);
  const Json& schema = parameter["schema"].resolved(document);
  const std::string& type = schema["type"].text;
  if (count == 0 && (place == "query" || place == "header") && type != "object") {
    if (parameter["required"].is_true() && check.violation.empty())
      check.violation = name + " is missing";
  } else if (count == 1 && type == "string") {
    check_value(json_quote(text), schema, document, name, check);
  } else if (count == 1 && type == "array" && schema["items"]["type"].text == "string" &&
             text.find_first_of(", |") == kNowhere) {
    check_value("[" + json_quote(text) + "]", schema, document, name, check);
  } else if (count == 1 && is_any_of(type, {"integer", "number", "boolean"}) && !text.empty()) {
    if (Json::parse(text).kind == (type == "boolean" ? Json::Kind::boolean : Json::Kind::number)) {
      return check_value(text, schema, document, name, check);
    }
    // Servers may take 007 for a number, and 1 or True for a boolean.
    const bool is_near = text.find_first_not_of("+-. 0123456789") == kNowhere ||
                         is_any_of(lowered(text), {"true", "false", "t", "f", "yes", "no"});
    if (is_near)
      check.is_surely_valid = false;
    else
      check_value(json_quote(text), schema, document, name, check);
  } else {
    check.is_surely_valid = false;
  }
}

void check_body(const HttpMessage& request, const Json& declared, const Json& document,
                RequestCheck& check) {
  const std::string content = request.content();
  const std::string type = bare_media_type(request.header("content-type"));
  const Json& media = declared_media(declared["content"], type);
  if (content.empty()) {
    if (declared["required"].is_true() && check.violation.empty())
      check.violation = "the body is missing";
    check.is_surely_valid &= !declared && type.empty();
  } else if (media && request.header("content-type") == type && type.ends_with("json") &&
             !request.find("content-encoding")) {
    check_value(content, media["schema"], document, "body", check);
  } else {
    check.is_surely_valid = false;
  }
}

}  // namespace

RequestCheck::RequestCheck(const HttpMessage& request, const Operation& operation,
                           const Json& document) {
  GivenValues given = values_given(request, operation);
  for (const Json* parameter : operation.parameters)
    check_parameter(*parameter, given, document, *this);
  lacks_credentials =
      !take_credentials(given, document) && demands_credentials(operation, document);
  check_body(request, (*operation.definition)["requestBody"].resolved(document), document, *this);

  // Whatever else it has may be a good reason to refuse it.
  for (const char* key : {"header host", "header content-length", "header content-type"})
    given.erase(key);
  const auto is_header = [](const auto& one) { return one.first.starts_with("header "); };
  is_plain_http = has_sound_head(request) && std::ranges::none_of(given, is_header);
  is_surely_valid &= is_plain_http && given.empty() && violation.empty() && !lacks_credentials;
}

}  // namespace reprise
