// llama.cpp's server with two slots: completions that overlap, share cached prompts, stream and are
// abandoned. With greedy sampling, a prompt has one continuation however it is served.
#include <map>

#include "kit.h"

namespace {

/// Batches of other shapes round differently, which may decide between tokens that are this close.
constexpr double kNearTie = 0.1;

struct Completion {
  kit::Words tokens;
  size_t sure_tokens = 0;  ///< Those before the first near tie.
  kit::Json summary;
};

const kit::Choice kPrompts("prompt",
                           "a hello hello\\x20there help a\\{40} <s> \\xc3\\xa9 a\\{300} ...");
const kit::Choice kModes("mode", "plain stream uncached");
const kit::Choice kSettings(
    "setting",
    "temperature top_k top_p min_p typical_p mirostat repeat_penalty repeat_last_n "
    "dry_multiplier xtc_probability n_keep n_probs n_indent stop logit_bias ignore_eos");
const kit::Choice kValues("value", R"(0 1 -1 0.5 2 64 true "e" ["a","bc"] [[270,5]] null)");

std::map<std::string, kit::Words> continuations;

kit::Http& server() {
  static kit::Http http = kit::http_at("server");
  return http;
}

kit::Request completion_request(const std::string& prompt, int64_t limit,
                                const std::string& members) {
  return {"POST", "/completion",
          R"({"prompt":)" + kit::quote(prompt) + kit::format(R"(,"n_predict":%ld,)", limit) +
              members + '}'};
}

Completion completion_in(const kit::Reply& reply) {
  std::vector<kit::Json> parts = {reply.json()};
  for (const kit::ServerEvent& event : reply.events())
    parts.push_back(kit::Json::parse(event.data));
  Completion completion{{}, 0, parts.back()};
  for (const kit::Json& part : parts) {
    for (const kit::Json& token : part["completion_probabilities"].items()) {
      const kit::Json best = token["top_logprobs"];
      const bool is_clear =
          best.at(0)["logprob"].number() - best.at(1)["logprob"].number() > kNearTie;
      if (is_clear && completion.sure_tokens == completion.tokens.size()) ++completion.sure_tokens;
      completion.tokens.push_back(token["id"].dump());
    }
  }
  return completion;
}

void judge_limit(const kit::Json& summary, int64_t limit) {
  kit::feature(summary["stop_type"].text());
  KIT_CHECK("token-limit", summary["tokens_predicted"].integer() <= limit,
            "%ld tokens, for a limit of %ld", summary["tokens_predicted"].integer(), limit);
}

void judge_continuation(const std::string& prompt, const Completion& completion) {
  kit::Words& known = continuations[prompt];
  for (size_t i = 0; i < completion.sure_tokens; ++i) {
    if (i == known.size()) known.push_back(completion.tokens[i]);
    KIT_CHECK("one-continuation", known[i] == completion.tokens[i],
              "token %zu after `%.40s` is %s, and was %s", i, prompt.c_str(),
              completion.tokens[i].c_str(), known[i].c_str());
  }
}

const kit::Setup kConnect("", [] { server().connect(2); });

/// The numbers are the most tokens, and the slot or -1 for any.
const kit::Operation kComplete(
    "", "complete <prompt> <1..8> <-1..1> <mode> &", [](const kit::Step& step) {
      const std::string members =
          kit::format(R"("temperature":0,"n_probs":2,"id_slot":%ld,"stream":%s,"cache_prompt":%s)",
                      step.number(2), step[3] == "stream" ? "true" : "false",
                      step[3] == "uncached" ? "false" : "true");
      const auto ticket = server().start(completion_request(step[0], step.number(1), members));
      step.then([=] {
        const kit::Reply reply = server().finish(ticket);
        if (!reply.ok()) return;
        const Completion completion = completion_in(reply);
        KIT_CHECK("finishes",
                  completion.summary["stop"].is_true() || completion.summary["error"].exists(),
                  "a completion ends with neither a summary nor an error");
        judge_limit(completion.summary, step.number(1));
        judge_continuation(step[0], completion);
      });
    });

const kit::Operation kSample(
    "", "sample <prompt> <setting> <value> <setting> <value> &", [](const kit::Step& step) {
      constexpr int64_t kLimit = 4;
      const std::string members =
          kit::quote(step[1]) + ':' + step[2] + ',' + kit::quote(step[3]) + ':' + step[4];
      const auto ticket = server().start(completion_request(step[0], kLimit, members));
      step.then([=] { judge_limit(server().finish(ticket).json(), kLimit); });
    });

const kit::Operation kAbandon("", "abandon <prompt>", [](const kit::Step& step) {
  kit::Stream stream("server");
  stream.send(server().encode(completion_request(step[0], 16, R"("temperature":0,"stream":true)")));
  stream.read_line();
});

const kit::Invariant kSlotsComeFree("", kit::When::at_end, [] {
  constexpr int kTries = 5;
  const auto has_busy_slot = [] {
    return kit::contains(server().get("/slots").body, R"("is_processing":true)");
  };
  int tries = 0;
  for (; tries < kTries && has_busy_slot(); ++tries) kit::sleep_ms(500);
  KIT_CHECK("slots-come-free", tries < kTries, "a slot is busy, and no client is waiting");
});

}  // namespace
