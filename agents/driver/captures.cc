#include "agents/driver/captures.h"

#include "agents/abi/abi.h"
#include "agents/driver/replies.h"
#include "protocols/encoding.h"
#include "protocols/http_message.h"

namespace reprise {
namespace {

constexpr size_t kMaxValues = 256;
constexpr size_t kMaxValueBytes = 4096;
constexpr size_t kMaxNameBytes = 64;

std::string plain_name(std::string_view name) {
  return replaced(replaced(lowered(name), "-", ""), "_", "");
}

}  // namespace

void Captures::add(std::string_view name, std::string_view text) {
  if (text.empty() || text.size() > kMaxValueBytes) return;
  Value value{plain_name(name), std::string(text)};
  if (value.name.empty()) return;
  std::erase_if(values_,
                [&](const Value& old) { return old.name == value.name && old.text == text; });
  if (values_.size() == kMaxValues) values_.erase(values_.begin());
  values_.push_back(std::move(value));
}

void Captures::add_members(const Json& value, std::string_view name) {
  if (value.kind == Json::Kind::string || value.kind == Json::Kind::number) add(name, value.text);
  for (const Json& child : value) add_members(child, child.key.empty() ? name : child.key);
}

/// The first word is a status.
void Captures::add_plain_ids(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\r\n=:,;\"";
  text = text.substr(0, 4 * kMaxNameBytes);
  for (size_t at = text.find_first_of(kSeparators); at < text.size();) {
    const size_t end = text.find_first_of(kSeparators, ++at);
    const std::string_view word = text.substr(at, end - at);
    if (word.find_first_of("0123456789") != kNowhere) add("id", word);
    at = end;
  }
}

void Captures::learn(std::string_view reply) {
  if (spec_.protocol == Protocol::http) {
    const HttpMessage response(final_response(reply));
    const std::string_view location = response.header("location");
    const std::string_view cookie = response.header("set-cookie");
    add("etag", response.header("etag"));
    add("cookie", cookie.substr(0, cookie.find(';')));
    add("location", location);
    add("id", location.substr(location.rfind('/') + 1));
    const std::string content = response.content().substr(0, kMaxParsedBytes);
    const Json document = Json::parse(content);
    if (!document && content.size() <= kMaxNameBytes) {
      add_plain_ids(content);
      add("body", trimmed(content));
    }
    add_members(document, "body");
  } else {
    for (const Json& value : json_values(reply)) add_members(value, "body");
  }
  if (spec_.protocol == Protocol::lines) add_plain_ids(reply);
  for (const Json& rule : spec_.table["capture"]) {
    const std::string before = unescaped(rule.at(0).text);
    for (std::string_view rest = reply.substr(0, kMaxParsedBytes); contains(rest, before);) {
      take_until(rest, before);
      add(rule.key, take_until(rest, unescaped(rule.at(1).text)));
    }
  }
}

const std::string* Captures::lookup(std::string_view placeholder) const {
  const std::string name = plain_name(take_until(placeholder, "."));
  uint64_t left = placeholder.empty() ? 1 : to_number(placeholder).value_or(0);
  const std::string* found = nullptr;
  for (const bool exact : {true, false}) {
    for (auto value = values_.rbegin(); value != values_.rend() && left > 0; ++value) {
      if (exact ? name == value->name || name == "*"
                : name.ends_with(value->name) || value->name.ends_with(name)) {
        found = &value->text;
        --left;
      }
    }
    if (found || name.empty()) break;
  }
  return found;
}

std::string Captures::substituted(std::string_view text) const {
  std::string out;
  while (contains(text, "{{") && out.size() < REPRISE_MAX_INPUT_BYTES) {
    out += take_until(text, "{{");
    const size_t length = text.substr(0, kMaxNameBytes).find("}}");
    const std::string* value = length == kNowhere ? nullptr : lookup(text.substr(0, length));
    out += value ? *value : "{{";
    if (value) take(text, length + 2);
  }
  return out.append(text);
}

std::string Captures::fill(const std::string& message) const {
  if (!contains(message, "{{")) return message;
  std::string filled = substituted(message);
  if (filled == message) return filled;
  // Lengths that were wrong before are wrong on purpose, and stay so.
  if (spec_.protocol == Protocol::http) {
    const HttpMessage request(message);
    if (request.complete && request.head.size() + request.body.size() == message.size()) {
      return http_with_content(substituted(request.head), substituted(request.content()));
    }
  } else if (spec_.protocol == Protocol::binary) {
    std::string_view rest = message;
    std::vector<std::string> parts = spec_.layout.take_message(rest);
    if (spec_.layout.assemble(parts) == message) {
      for (std::string& part : parts) part = substituted(part);
      return spec_.layout.assemble(std::move(parts));
    }
  }
  return filled;
}

}  // namespace reprise
