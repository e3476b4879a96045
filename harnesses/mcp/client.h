// A client of MCP's Streamable HTTP transport, for the server that --mcp names.
#pragma once

#include "kit.h"

namespace mcp {

inline kit::Http& server() {
  static kit::Http http = kit::http_at("mcp");
  return http;
}

struct Session {
  std::string path = "/mcp";
  std::string id = {};
  std::string version = "2025-06-18";

  kit::Request request(const std::string& body) const {
    kit::Words headers = {"Accept: application/json, text/event-stream"};
    if (!id.empty()) {
      headers.push_back("Mcp-Session-Id: " + id);
      headers.push_back("Mcp-Protocol-Version: " + version);
    }
    return {"POST", path, body, headers};
  }
};

/// `id` and `parameters` are JSON. Without an id, it is a notification.
inline std::string message(const std::string& id, const std::string& method,
                           const std::string& parameters) {
  return R"({"jsonrpc":"2.0",)" + (id.empty() ? "" : R"("id":)" + id + ',') + R"("method":)" +
         kit::quote(method) + R"(,"params":)" + parameters + '}';
}

inline std::string tool_call(const std::string& tool, const std::string& arguments) {
  return kit::object({{"name", kit::quote(tool)}, {"arguments", arguments}});
}

/// The responses in a reply, whether it is one, a batch, or a stream that has notifications too.
inline std::vector<kit::Json> responses_in(const kit::Reply& reply) {
  if (reply.json().is_array()) return reply.json().items();
  if (reply.json().exists()) return {reply.json()};
  std::vector<kit::Json> responses;
  for (const kit::ServerEvent& event : reply.events()) {
    const kit::Json json = kit::Json::parse(event.data);
    if (!json["method"].exists()) responses.push_back(json);
  }
  return responses;
}

inline kit::Json result_in(const kit::Reply& reply) {
  const std::vector<kit::Json> responses = responses_in(reply);
  return responses.empty() ? kit::Json() : responses[0]["result"];
}

inline bool tool_succeeded(const kit::Json& result) {
  return result.exists() && !result["isError"].is_true();
}
inline std::string text_of(const kit::Json& result) {
  return result["content"].at(0)["text"].text();
}

/// Has no id if the server refuses.
inline Session open_session(const std::string& path, const std::string& version) {
  Session session{path};
  const std::string hello = kit::object({{"protocolVersion", kit::quote(version)},
                                         {"capabilities", "{}"},
                                         {"clientInfo", R"({"name":"reprise","version":"1"})"}});
  const kit::Reply reply = server().call(session.request(message("0", "initialize", hello)));
  if (!result_in(reply).exists()) return session;
  session.id = reply.header("Mcp-Session-Id");
  session.version = result_in(reply)["protocolVersion"].text();
  server().call(session.request(message("", "notifications/initialized", "{}")));
  return session;
}

}  // namespace mcp
