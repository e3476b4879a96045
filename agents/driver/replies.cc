#include "agents/driver/replies.h"

#include "protocols/encoding.h"
#include "protocols/http_message.h"

namespace reprise {
namespace {

std::string_view last_line(std::string_view reply) {
  reply = trimmed(reply);
  return reply.substr(reply.rfind('\n') + 1);
}

/// One of a few numbers, by the letters in `text`. Digits are ids and times, and do not count.
std::string wording(std::string_view text) {
  constexpr uint32_t kWordings = 61;
  uint32_t hash = 0;
  for (const char c : text.substr(0, 32)) {
    if (c >= 'A') hash = hash * 31 + c;
  }
  return std::to_string(hash % kWordings);
}

std::string json_code(std::string_view reply) {
  std::string code;
  for (const Json& value : json_values(reply)) {
    const Json& error = value["error"];
    code = error["code"].text + error["class"].text + value["event"].text;
    if (!code.empty()) break;
    code = error.kind > Json::Kind::null ? "error" : "result";
  }
  return code;
}

}  // namespace

std::vector<Json> json_values(std::string_view reply) {
  std::vector<Json> values;
  reply = reply.substr(0, kMaxParsedBytes);
  for (Json value; (value = Json::parse_prefix(reply)).is_container();) {
    reply = {value.source.end(), reply.end()};
    values.push_back(std::move(value));
  }
  return values;
}

bool is_whole_reply(std::string_view reply, std::string_view request, const InputSpec& spec) {
  if (spec.protocol == Protocol::http) {
    reply = final_response(reply);
    const HttpMessage response(reply);
    return !reply.empty() && (response.is_whole_answer_to(request) || !response.is_response());
  }
  if (spec.protocol == Protocol::smtp && last_line(reply).find('-') == 3) return false;
  return !reply.empty();
}

std::string reply_code(std::string_view reply, const InputSpec& spec) {
  if (const Json& place = spec.table["reply_code"]) {
    take(reply, static_cast<size_t>(place.at(0).number()));
    return escaped(take(reply, static_cast<size_t>(place.at(1).number())));
  }
  switch (spec.protocol) {
    case Protocol::http: {
      const HttpMessage response(final_response(reply));
      const std::string status = std::to_string(response.status());
      return response.status() / 100 == 2 ? status + " " + wording(response.body) : status;
    }
    case Protocol::smtp:
      return std::string(last_line(reply).substr(0, 3));
    case Protocol::dns: {
      // Authority, truncation and the response code, and whether there are answers.
      take(reply, 2);
      const uint64_t flags = decode_integer(take(reply, 2)) & 0x060f;
      take(reply, 2);
      return std::to_string(flags) + (decode_integer(take(reply, 2)) ? " answered" : "");
    }
    case Protocol::json:
    case Protocol::jsonrpc:
      return json_code(reply);
    case Protocol::lines: {
      const std::string_view word = reply.substr(0, reply.find_first_of(kSpace));
      return word.size() == 3 && to_number(word) ? std::string(word) : "~" + wording(word);
    }
    default:
      return "reply";
  }
}

}  // namespace reprise
