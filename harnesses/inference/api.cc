// One conversation, asked for through OpenAI's and Anthropic's APIs, whole and streamed. Each reply
// must have its API's shape, and with greedy sampling all four must say the same.
#include "kit.h"

namespace {

/// What a reply says, in terms that both APIs have.
struct Answer {
  std::string text;
  std::string ending;  ///< "limit" or "stop".
  int64_t output_tokens = 0;

  bool operator==(const Answer&) const = default;
  std::string describe() const {
    return kit::format("`%.100s` (%ld tokens, %s)", text.c_str(), output_tokens, ending.c_str());
  }
};

const kit::Choice kApis("api", "openai anthropic");
const kit::Choice kModes("mode", "whole stream");
const kit::Choice kRoles("role", "user assistant");
const kit::Choice kTexts("text", "hi two\\x20words <|im_end|> \\xc3\\xa9 \\x0a \\e a\\{600} ...");
const kit::Choice kMembers("member",
                           "messages system tools tool_choice stop stop_sequences response_format "
                           "thinking metadata logprobs stream_options model");
const kit::Choice kValues(
    "value",
    R"(null true "auto" ["e"] {"type":"json_object"} {"type":"enabled","budget_tokens":2} )"
    R"([{"type":"text","text":"a"}] [{"name":"f","input_schema":{"type":"object"}}] )"
    R"([{"type":"function","function":{"name":"f","parameters":{}}}] )"
    R"([{"role":"user","content":[{"type":"tool_result","tool_use_id":"1"}]}] ...)");

std::string system_text;
kit::Words messages;
bool ends_with_user = false;
/// The first answer to the conversation as it stands, by API and by the limit on tokens.
Answer answers[2][7];

kit::Http& server() {
  static kit::Http http = kit::http_at("server");
  return http;
}

std::string message(const std::string& role, const std::string& text) {
  return kit::object({{"role", kit::quote(role)}, {"content", kit::quote(text)}});
}

/// `extra` is members, each with a comma before it. The server hangs up after a stream without
/// saying so, which would race with the next request on that connection.
kit::Reply ask(bool is_openai, bool is_stream, int64_t limit, std::string extra = "") {
  kit::Words all = messages;
  if (!system_text.empty() && is_openai) all.insert(all.begin(), message("system", system_text));
  if (!system_text.empty() && !is_openai)
    extra.insert(0, R"(,"system":)" + kit::quote(system_text));
  if (is_stream) extra.insert(0, R"(,"stream":true,"stream_options":{"include_usage":true})");
  return server().post(
      is_openai ? "/v1/chat/completions" : "/v1/messages",
      kit::format(R"({"model":"tiny","temperature":0,"max_tokens":%ld,"messages":)", limit) +
          kit::array(all) + extra + '}',
      {"Connection: close"});
}

void read_openai(const kit::Json& part, const char* container, Answer& answer) {
  const kit::Json choice = part["choices"].at(0);
  answer.text += choice[container]["content"].text();
  const std::string reason = choice["finish_reason"].text();
  if (!reason.empty()) answer.ending = reason == "length" ? "limit" : "stop";
  if (part["usage"].is_object())
    answer.output_tokens = part["usage"]["completion_tokens"].integer();
}

void read_anthropic_ending(const kit::Json& reason, const kit::Json& usage, Answer& answer) {
  if (reason.is_string()) answer.ending = reason.text() == "max_tokens" ? "limit" : "stop";
  answer.output_tokens = usage["output_tokens"].integer();
}

Answer whole_answer(bool is_openai, const kit::Json& json) {
  Answer answer;
  if (is_openai) {
    read_openai(json, "message", answer);
  } else {
    for (const kit::Json& block : json["content"].items()) answer.text += block["text"].text();
    read_anthropic_ending(json["stop_reason"], json["usage"], answer);
  }
  const bool is_named =
      is_openai ? json["object"].text() == "chat.completion" : json["type"].text() == "message";
  KIT_CHECK("reply-shape", is_named && json["id"].is_string() && !answer.ending.empty(), "%.300s",
            json.dump().c_str());
  return answer;
}

Answer openai_stream(const std::vector<kit::ServerEvent>& events) {
  Answer answer;
  for (const kit::ServerEvent& event : events)
    read_openai(kit::Json::parse(event.data), "delta", answer);
  KIT_CHECK("stream-order", !answer.ending.empty() && events.back().data == "[DONE]",
            "a stream lacks its finish_reason or its [DONE]");
  return answer;
}

Answer anthropic_stream(const std::vector<kit::ServerEvent>& events) {
  Answer answer;
  bool in_block = false;
  bool is_ordered = events.size() >= 3 && events.front().name == "message_start" &&
                    events.back().name == "message_stop";
  for (const kit::ServerEvent& event : events) {
    const kit::Json json = kit::Json::parse(event.data);
    is_ordered &= json["type"].text() == event.name;
    const bool needs_block =
        event.name == "content_block_delta" || event.name == "content_block_stop";
    is_ordered &= in_block == needs_block || event.name == "ping";
    if (event.name.starts_with("content_block_st")) in_block = !in_block;
    answer.text += json["delta"]["text"].text();
    if (event.name == "message_delta")
      read_anthropic_ending(json["delta"]["stop_reason"], json["usage"], answer);
  }
  KIT_CHECK("stream-order", is_ordered && !answer.ending.empty(),
            "a stream's events are out of order");
  return answer;
}

bool is_refusal(const kit::Reply& reply) {
  const kit::Json json = reply.json();
  KIT_CHECK(
      "error-shape",
      reply.ok() || (json["error"]["message"].is_string() && json["error"]["type"].is_string()),
      "status %d comes with `%.200s`", reply.status, reply.body.c_str());
  // A stream that has begun reports a failure as its last event.
  const std::vector<kit::ServerEvent> events = reply.events();
  return !reply.ok() ||
         (!events.empty() && (events.back().name == "error" ||
                              kit::Json::parse(events.back().data)["error"].exists()));
}

void forget_answers() {
  for (auto& of_api : answers) {
    for (Answer& answer : of_api) answer = {};
  }
}

const kit::Operation kSay("", "say <role> <text>", [](const kit::Step& step) {
  messages.push_back(message(step[0], step[1]));
  ends_with_user = step[0] == "user";
  forget_answers();
});

const kit::Operation kSystem("", "system <text>", [](const kit::Step& step) {
  system_text = step[0];
  forget_answers();
});

const kit::Operation kAsk("", "ask <api> <mode> <1..6>", [](const kit::Step& step) {
  const bool is_openai = step[0] == "openai";
  const kit::Reply reply = ask(is_openai, step[1] == "stream", step.number(2));
  if (is_refusal(reply)) return;
  const auto read_stream = is_openai ? openai_stream : anthropic_stream;
  const Answer answer =
      step[1] == "stream" ? read_stream(reply.events()) : whole_answer(is_openai, reply.json());
  kit::feature(step[0] + step[1] + answer.ending);
  Answer& first = answers[is_openai][step.number(2)];
  if (first.ending.empty()) first = answer;
  KIT_CHECK("one-answer", answer == first, "%s was %s", answer.describe().c_str(),
            first.describe().c_str());
  // Only Anthropic's API defines what follows a turn of the assistant's own.
  const Answer& other = answers[!is_openai][step.number(2)];
  if (other.ending.empty() || !ends_with_user) return;
  KIT_CHECK("apis-agree", answer == other, "%s is %s in the other API", answer.describe().c_str(),
            other.describe().c_str());
});

const kit::Operation kAskBoth("", "ask-both <mode> <mode> <1..6>", [](const kit::Step& step) {
  kit::play("ask openai " + step[0] + ' ' + step[2] + "\nask anthropic " + step[1] + ' ' + step[2]);
});

const kit::Operation kAskWith("", "ask-with <api> <member> <value>", [](const kit::Step& step) {
  const bool is_openai = step[0] == "openai";
  const kit::Reply reply = ask(is_openai, false, 2, ',' + kit::quote(step[1]) + ':' + step[2]);
  if (!is_refusal(reply) && reply.events().empty()) whole_answer(is_openai, reply.json());
});

}  // namespace
