// HAProxy sends each request to the pool that serves the model named in its body, while an operator
// moves models and takes replicas in and out of service. Replicas answer with their names.
#include <map>
#include <set>

#include "kit.h"

namespace {

struct Replica {
  std::string state = "ready";
  int64_t weight = 1;
  std::set<std::string> sessions = {};  ///< That it has ever served.

  bool takes_new_sessions() const { return state == "ready" && weight > 0; }
};

const kit::Choice kModels("model", "tiny huge tuned");
const kit::Choice kAskedModels("asked", "tiny huge tuned Tiny tiny\\x20 \\e m\\{300} ...");
const kit::Choice kPools("pool", "small large");
const kit::Choice kReplicas("replica", "small/a small/b large/a large/b");
const kit::Choice kStates("state", "ready drain maint");
const kit::Choice kSessions("session", "s0 s1 \\e");
const kit::Choice kSizes("size", "0 8000");
const kit::Choice kHeaders("header",
                           "Transfer-Encoding:chunked Expect:100-continue Content-Length:5 "
                           "Connection:upgrade Host:b ...");
const kit::Choice kBodies("body", R"({"model":"tiny"} {"model":1} {"a":{"model":"\u00ff"}} )"
                                  R"(2\x0d\x0a{}\x0d\x0a0\x0d\x0a\x0d\x0a [\{99} ...)");

// As in etc/haproxy.cfg and etc/models.map.
std::map<std::string, std::string> pools = {{"tiny", "small"}, {"huge", "large"}};
std::map<std::string, Replica> replicas = {
    {"small/a", {}}, {"small/b", {}}, {"large/a", {}}, {"large/b", {}}};
/// The replica that a session is bound to, by pool and session, where that is known.
std::map<std::pair<std::string, std::string>, std::string> homes;
int changes = 0;

kit::Http& router() {
  static kit::Http http = kit::http_at("router");
  return http;
}

void operate(const std::string& command) {
  kit::Stream control("control");
  control.send(command + '\n');
  control.finish();
  ++changes;
}

void judge_route(const std::string& pool, const std::string& session, const std::string& name) {
  KIT_CHECK("right-pool", replicas.contains(name) && name.starts_with(pool + '/'),
            "`%s` answered for the pool `%s`", name.c_str(), pool.c_str());
  const Replica& replica = replicas[name];
  const bool is_old_session = !session.empty() && replica.sessions.contains(session);
  KIT_CHECK("in-service",
            replica.takes_new_sessions() || (is_old_session && replica.state != "maint"),
            "%s got a request, in state %s with weight %ld", name.c_str(), replica.state.c_str(),
            replica.weight);
  const auto home = homes.find({pool, session});
  if (home == homes.end() || replicas[home->second].state == "maint") return;
  KIT_CHECK("session-stays", name == home->second, "%s moved from %s to %s", session.c_str(),
            home->second.c_str(), name.c_str());
}

void judge_refusal(const std::string& pool, int status) {
  for (const auto& [name, replica] : replicas) {
    KIT_CHECK("available", !name.starts_with(pool + '/') || !replica.takes_new_sessions(),
              "status %d, though %s is in service", status, name.c_str());
  }
}

const kit::Setup kConnect("", [] { router().connect(3); });

const kit::Operation kAsk("", "ask <asked> <session> <size> &", [](const kit::Step& step) {
  static int count = 0;
  const std::string model = step[0].substr(0, std::min<size_t>(step[0].find('\0'), 1000));
  const std::string& session = step[1];
  const std::string id = std::to_string(++count);
  const std::string body = kit::object(
      {{"model", kit::quote(model)}, {"prompt", kit::quote(std::string(step.number(2), 'p'))}});
  kit::Words headers = {"X-Request: " + id};
  if (!session.empty()) headers.push_back("X-Session: " + session);
  const auto ticket = router().start({"POST", "/v1/completions", body, headers});
  step.then([=, changes_before = changes] {
    const kit::Reply reply = router().finish(ticket);
    // The router may close an idle connection just as a request goes out on it.
    if (reply.status == 0) return;
    const std::string name = reply.json()["replica"].text();
    KIT_CHECK("own-reply",
              !reply.ok() || (reply.json()["request"].text() == id &&
                              reply.json()["bytes"].integer() == std::ssize(body)),
              "request %s was answered with %s", id.c_str(), reply.body.c_str());
    const std::string pool = pools.contains(model) ? pools[model] : "";
    if (changes == changes_before && !reply.ok()) judge_refusal(pool, reply.status);
    if (changes == changes_before && reply.ok()) judge_route(pool, session, name);
    if (!reply.ok() || session.empty()) return;
    replicas[name].sessions.insert(session);
    // Of requests that overlap, any may be the one that binds the session.
    const std::pair key(name.substr(0, name.find('/')), session);
    homes[key] = name;
    if (kit::overlapped()) homes.erase(key);
  });
});

const kit::Operation kSetState("", "state <replica> <state>", [](const kit::Step& step) {
  operate("set server " + step[0] + " state " + step[1]);
  replicas[step[0]].state = step[1];
});

const kit::Operation kSetWeight("", "weight <replica> <0..3>", [](const kit::Step& step) {
  operate("set server " + step[0] + " weight " + step[1]);
  replicas[step[0]].weight = step.number(1);
});

const kit::Operation kAssign("", "assign <model> <pool>", [](const kit::Step& step) {
  operate((pools.contains(step[0]) ? "set" : "add") + (" map /etc/models.map " + step[0]) + ' ' +
          step[1]);
  pools[step[0]] = step[1];
});

const kit::Operation kRetire("", "retire <model>", [](const kit::Step& step) {
  operate("del map /etc/models.map " + step[0]);
  pools.erase(step[0]);
});

const kit::Operation kRaw("", "raw <header> <body>", [](const kit::Step& step) {
  const auto ticket =
      router().start_raw(router().encode({"POST", "/v1/completions", step[1], {step[0]}}));
  router().finish(ticket);
});

const kit::Invariant kEveryModel("", kit::When::at_end,
                                 [] { kit::play("ask tiny s0 0\nask huge s1 0"); });

}  // namespace
