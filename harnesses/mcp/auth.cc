// OAuth tokens in front of MCP tools: clients log in, refresh, revoke, wait, and call with whole
// and damaged tokens. It also times how each secret is refused, which virtual time makes exact.
#include "client.h"

namespace {

/// Requests take time, so a token's last second is not judged.
constexpr int64_t kExpirySlackMs = 1000;

/// A refresh token and the access tokens that came of it.
struct Grant {
  kit::Words scopes;
  std::string refresh_token;
  bool is_revoked = false;
};

struct Token {
  std::string text;
  size_t grant = 0;
  int64_t expiry_ms = 0;
};

const kit::Choice kClients("client", "viewer operator");
const kit::Choice kScopes("scopes", "read write read+write admin read+admin \\e ...");
const kit::Choice kTools("tool", "read write admin");
const kit::Choice kDamage("damage", "none cut-short longer first-byte last-byte empty");
const kit::Choice kSecrets("secret", "password refresh-token access-token");

std::vector<Grant> grants;
Token tokens[3];

std::string password_of(const std::string& client) { return kit::option(client); }

bool has(const kit::Words& words, const std::string& wanted) {
  for (const std::string& word : words) {
    if (word == wanted) return true;
  }
  return false;
}

char other_than(char digit) { return digit == '0' ? '1' : '0'; }

std::string damaged(std::string secret, const std::string& damage) {
  if (damage == "empty" || secret.empty()) return "";
  if (damage == "cut-short") secret.pop_back();
  if (damage == "longer") secret += '0';
  if (damage == "first-byte") secret.front() = other_than(secret.front());
  if (damage == "last-byte") secret.back() = other_than(secret.back());
  return secret;
}

kit::Reply post_form(const std::string& path, const std::string& form) {
  return mcp::server().post(path, form, {"Content-Type: application/x-www-form-urlencoded"});
}

std::string scope_field(std::string scopes) {
  std::erase_if(scopes, [](uint8_t letter) { return isalnum(letter) == 0 && letter != '+'; });
  return "&scope=" + scopes.substr(0, 100);
}

kit::Reply log_in(const std::string& client, const std::string& password,
                  const std::string& scopes) {
  return post_form("/token", "grant_type=client_credentials&client_id=" + client +
                                 "&client_secret=" + password + scope_field(scopes));
}

kit::Reply refresh(const std::string& token, const std::string& scopes) {
  return post_form("/token",
                   "grant_type=refresh_token&refresh_token=" + token + scope_field(scopes));
}

kit::Reply call_tool(const std::string& token, const std::string& tool) {
  kit::Request request =
      mcp::Session().request(mcp::message("1", "tools/call", mcp::tool_call(tool, "{}")));
  request.headers.push_back("Authorization: Bearer " + token);
  return mcp::server().call(request);
}

Token token_in(const kit::Reply& reply, size_t grant) {
  return {reply.json()["access_token"].text(), grant,
          kit::now_ms() + reply.json()["expires_in"].integer() * 1000};
}

/// Guesses that are right for 0, 1, 2 and 3 quarters of their length, in both orders. A check that
/// stops at the first difference is slower at each step; a thread switch can bend only one step.
void check_timing(const char* what, const std::string& secret,
                  const std::function<kit::Reply(const std::string&)>& present) {
  constexpr size_t kSteps = 4;
  const auto time_ns = [&](size_t step) {
    std::string guess = secret;
    for (size_t i = step * secret.size() / kSteps; i < guess.size(); ++i)
      guess[i] = other_than(guess[i]);
    reprise_wait_idle(0);
    return present(guess).elapsed_ns;
  };
  time_ns(0);  // The first may fill a cache.
  int64_t rising_ns[kSteps];
  int64_t falling_ns[kSteps];
  for (size_t step = 0; step < kSteps; ++step) rising_ns[step] = time_ns(step);
  for (size_t step = kSteps; step-- > 0;) falling_ns[step] = time_ns(step);
  bool follows_guess = true;
  for (size_t step = 1; step < kSteps; ++step) {
    follows_guess &=
        rising_ns[step] > rising_ns[step - 1] && falling_ns[step] > falling_ns[step - 1];
  }
  KIT_CHECK("constant-time", !follows_guess,
            "a wrong %s is refused after %ld, %ld, %ld and %ld ns as more of it is right", what,
            rising_ns[0], rising_ns[1], rising_ns[2], rising_ns[3]);
}

const kit::Setup kConnect("", [] { mcp::server().connect(1); });

const kit::Operation kLogIn(
    "", "log-in <0..2> <client> <scopes> <damage>", [](const kit::Step& step) {
      const kit::Reply reply = log_in(step[1], damaged(password_of(step[1]), step[3]), step[2]);
      if (!reply.ok()) return;
      KIT_CHECK("whole-secret", step[3] == "none", "a damaged password (%s) logs in",
                step[3].c_str());
      const kit::Words scopes = kit::split(reply.json()["scope"].text());
      KIT_CHECK("no-more-rights",
                !has(scopes, "admin") && (step[1] == "operator" || !has(scopes, "write")),
                "%s was given a scope that it may not have", step[1].c_str());
      tokens[step.number(0)] = token_in(reply, grants.size());
      grants.push_back({scopes, reply.json()["refresh_token"].text()});
    });

/// Refreshes the first slot's grant, and keeps the new access token in the second slot.
const kit::Operation kRefresh("", "refresh <0..2> <0..2> <scopes> <damage>",
                              [](const kit::Step& step) {
                                const Token old = tokens[step.number(0)];
                                if (old.text.empty()) return;
                                const Grant& grant = grants[old.grant];
                                const kit::Reply reply =
                                    refresh(damaged(grant.refresh_token, step[3]), step[2]);
                                if (!reply.ok()) return;
                                KIT_CHECK("whole-secret", step[3] == "none",
                                          "a damaged refresh token (%s) works", step[3].c_str());
                                KIT_CHECK("revoked-is-dead", !grant.is_revoked,
                                          "a revoked refresh token works");
                                tokens[step.number(1)] = token_in(reply, old.grant);
                              });

const kit::Operation kRevoke("", "revoke <0..2>", [](const kit::Step& step) {
  const Token& token = tokens[step.number(0)];
  if (token.text.empty()) return;
  Grant& grant = grants[token.grant];
  grant.is_revoked |= post_form("/revoke", "token=" + grant.refresh_token).ok();
});

const kit::Operation kCall("", "call <0..2> <tool> <damage>", [](const kit::Step& step) {
  const Token& token = tokens[step.number(0)];
  const bool has_expired = kit::now_ms() > token.expiry_ms + kExpirySlackMs;
  if (!mcp::tool_succeeded(mcp::result_in(call_tool(damaged(token.text, step[2]), step[1]))))
    return;
  KIT_CHECK("whole-secret", !token.text.empty() && step[2] == "none",
            "a damaged access token (%s) works", step[2].c_str());
  if (token.text.empty()) return;
  KIT_CHECK("revoked-is-dead", !grants[token.grant].is_revoked, "a token of a revoked grant works");
  KIT_CHECK("expired-is-dead", !has_expired, "an expired token works");
  KIT_CHECK("no-more-rights", has(grants[token.grant].scopes, step[1]),
            "a grant without the scope `%s` ran that tool", step[1].c_str());
});

const kit::Operation kWait("", "wait <1..90>",
                           [](const kit::Step& step) { kit::sleep_ms(step.number(0) * 1000); });

const kit::Operation kTime("", "time <secret> <0..2>", [](const kit::Step& step) {
  const Token& token = tokens[step.number(1)];
  if (step[0] == "password") {
    check_timing("password", password_of("operator"),
                 [](const std::string& guess) { return log_in("operator", guess, "read"); });
  } else if (!token.text.empty() && step[0] == "access-token") {
    check_timing("access token", token.text,
                 [](const std::string& guess) { return call_tool(guess, "read"); });
  } else if (!token.text.empty()) {
    check_timing("refresh token", grants[token.grant].refresh_token,
                 [](const std::string& guess) { return refresh(guess, "read"); });
  }
});

}  // namespace
