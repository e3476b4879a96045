// Every method on both kinds of endpoint, in sessions that open, idle and close. A request has one
// response with its id, and a session's state is its own.
#include <set>

#include "client.h"

namespace {

struct Client {
  mcp::Session session;
  bool is_closed = false;
  std::string note;
};

const kit::Choice kPaths("endpoint", "/mcp /events");
const kit::Choice kVersions("version", "2025-06-18 2025-03-26 2024-11-05 2025-11-25 1999-01-01");
const kit::Choice kIds("id", R"(1 0 -1 2147483648 "a" "1" "")");
const kit::Choice kMethods(
    "method",
    "ping tools/list tools/call resources/list resources/read "
    "resources/templates/list resources/subscribe resources/unsubscribe "
    "prompts/list prompts/get logging/setLevel completion/complete initialize "
    "notifications/cancelled notifications/progress unknown");
const kit::Choice kParameters(
    "parameters", R"({} null [] {"uri":"cloud://status"} {"uri":"cloud://vm/7"} {"cursor":"AA=="} )"
                  R"({"name":"deploy","arguments":{"what":"web"}} {"level":"debug"} )"
                  R"({"requestId":1} {"_meta":{"progressToken":1}} ...)");
const kit::Choice kVerbs("verb", "POST PUT HEAD OPTIONS");
const kit::Choice kHeaders("header",
                           "Origin:http://other.test Host:other.test Content-Type:text/plain "
                           "Last-Event-ID:0_1 Mcp-Method:ping Content-Encoding:gzip");
const kit::Choice kBodies("body",
                          R"(\e [] [1] {"jsonrpc":"2.0","id":{},"method":"ping"} )"
                          R"({"jsonrpc":"2.0","id":1,"result":{}} {"jsonrpc":"1.0"} [\{9999} ...)");

Client clients[2];
std::set<std::string> session_ids;

Client& client(const kit::Step& step) { return clients[step.number(0)]; }

/// False if the request was turned away as a whole.
bool judge_status(const kit::Reply& reply, bool was_closed) {
  KIT_CHECK("closed-is-closed", !was_closed || !reply.ok(), "a closed session answered");
  KIT_CHECK("no-server-error", reply.status < 500, "status %d", reply.status);
  return reply.ok();
}

void judge_responses(const kit::Reply& reply, std::multiset<std::string> ids) {
  for (const kit::Json& response : mcp::responses_in(reply)) {
    const std::string id = response["id"].dump();
    kit::feature(response["error"]["code"].dump());
    KIT_CHECK("own-response", ids.erase(id) == 1, "a response has the id %s", id.c_str());
    KIT_CHECK("result-or-error", response["result"].exists() != response["error"].exists(), "%s",
              response.dump().c_str());
  }
  // A request may be cancelled by one that overlaps it.
  KIT_CHECK("own-response", ids.empty() || kit::overlapped(), "request %s has no response",
            ids.begin()->c_str());
}

void send(const kit::Step& step, const std::string& body, const std::multiset<std::string>& ids) {
  const auto ticket = mcp::server().start(client(step).session.request(body));
  step.then([=, was_closed = client(step).is_closed] {
    const kit::Reply reply = mcp::server().finish(ticket);
    if (judge_status(reply, was_closed)) judge_responses(reply, ids);
  });
}

/// Ids of requests that are under way in one session must differ.
std::string free_id(const std::string& wanted) {
  static int next = 100;
  return kit::overlapped() ? std::to_string(++next) : wanted;
}

const kit::Setup kConnect("", [] { mcp::server().connect(4); });

const kit::Operation kOpen("", "open <0..1> <endpoint> <version>", [](const kit::Step& step) {
  const mcp::Session session = mcp::open_session(step[1], step[2]);
  if (session.id.empty()) return;
  KIT_CHECK("unique-session", session_ids.insert(session.id).second, "%s is given out twice",
            session.id.c_str());
  client(step) = {session, false, ""};
});

const kit::Operation kClose("", "close <0..1>", [](const kit::Step& step) {
  kit::Request request = client(step).session.request("");
  request.method = "DELETE";
  client(step).is_closed |= mcp::server().call(request).ok();
});

const kit::Operation kRequest("", "request <0..1> <id> <method> <parameters> &",
                              [](const kit::Step& step) {
                                if (!kit::Json::parse(step[3]).exists()) return;
                                const std::string id = free_id(step[1]);
                                send(step, mcp::message(id, step[2], step[3]), {id});
                              });

const kit::Operation kNotify("", "notify <0..1> <method> <parameters> &",
                             [](const kit::Step& step) {
                               if (kit::Json::parse(step[2]).exists())
                                 send(step, mcp::message("", step[1], step[2]), {});
                             });

const kit::Operation kBatch("", "batch <0..1> <method> <method> &", [](const kit::Step& step) {
  const std::string first = free_id("1");
  const std::string second = free_id("2");
  send(step, kit::array({mcp::message(first, step[1], "{}"), mcp::message(second, step[2], "{}")}),
       {first, second});
});

const kit::Operation kNote("", "note <0..1>", [](const kit::Step& step) {
  static int count = 0;
  Client& caller = client(step);
  const std::string text = kit::format("n%d", ++count);
  const std::string call = mcp::tool_call("note", kit::object({{"text", kit::quote(text)}}));
  const kit::Reply reply =
      mcp::server().call(caller.session.request(mcp::message(free_id("1"), "tools/call", call)));
  const kit::Json result = mcp::result_in(reply);
  if (!judge_status(reply, caller.is_closed) || !mcp::tool_succeeded(result)) return;
  KIT_CHECK("sessions-apart", mcp::text_of(result) == caller.note,
            "a session that noted `%s` reads `%s`", caller.note.c_str(),
            mcp::text_of(result).c_str());
  caller.note = text;
});

const kit::Operation kRaw("", "raw <0..1> <verb> <header> <body>", [](const kit::Step& step) {
  kit::Request request = client(step).session.request(step[3]);
  request.method = step[1];
  request.headers.push_back(step[2]);
  judge_status(mcp::server().call(request), client(step).is_closed);
});

const kit::Operation kWait("", "wait <1..70>",
                           [](const kit::Step& step) { kit::sleep_ms(step.number(0) * 1000); });

}  // namespace
