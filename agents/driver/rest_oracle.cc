#include "agents/driver/rest_oracle.h"

#include "agents/driver/replies.h"
#include "base/text.h"
#include "protocols/contract.h"
#include "protocols/http_message.h"
#include "protocols/schema_check.h"

namespace reprise {
namespace {

/// With dot segments, escapes and the like, a server may rightly pick another operation.
bool routes_plainly(std::string_view path) {
  for (const char c : path) {
    if (c <= ' ' || contains("%#;\\\x7f", {&c, 1})) return false;
  }
  return !contains(path, "/.");
}

std::string body_fault(const Operation& operation, const HttpMessage& response,
                       const Json& document) {
  const Json* declared = &declared_response(operation, response.status());
  if (!*declared) declared = &(*operation.definition)["responses"]["default"];
  const std::string type = bare_media_type(response.header("content-type"));
  const Json& schema = declared_media(declared->resolved(document)["content"], type)["schema"];
  // A file, whatever it holds.
  if (schema.resolved(document)["format"].text == "binary") return {};
  if (!schema || !type.ends_with("json") || response.find("content-encoding") ||
      response.body.size() > kMaxParsedBytes) {
    return {};
  }
  const std::string content = response.content();
  const Json body = Json::parse(content);
  return body ? schema_violation(body, schema, document) : "the body is not JSON";
}

}  // namespace

RestOracle::Judgement RestOracle::judge(std::string_view request_text, std::string_view reply,
                                        bool closed) const {
  if (!spec_.server_errors && operations_.empty()) return {};
  const HttpMessage request(request_text);
  const HttpMessage response(final_response(reply));
  const int status = response.status();
  // 501 and 505 are how a server declines a method, an encoding or a version.
  const bool failed = spec_.server_errors && status / 100 == 5 && status != 501 && status != 505;
  const Operation* operation = find_operation(operations_, request.method, request.path());
  const bool holds_to_contract = spec_.contract && status != 0 && routes_plainly(request.path());
  if (!operation && holds_to_contract)
    return {.fault = breach_by_method(operations_, request, response)};
  if (!operation) {
    const bool counts = failed && operations_.empty();
    return {.fault = counts ? "the service answered " + std::to_string(status) : ""};
  }

  const std::string answer =
      operation->method + " " + operation->path + " answered " + std::to_string(status);
  if (failed &&
      (spec_.table["server_errors"] || spec_.contract || !declared_response(*operation, status)))
    return {answer, answer};
  const bool has_whole_body =
      response.complete && (closed || response.chunked || response.find("content-length"));
  Words faults;
  if (holds_to_contract) faults = breaches(*operation, spec_.table["openapi"], request, response);
  if (has_whole_body && status != 0 && status != 204 && status != 206 && status != 304 &&
      request.method != "HEAD" && routes_plainly(request.path())) {
    const std::string fault = body_fault(*operation, response, spec_.table["openapi"]);
    if (!fault.empty()) faults.push_back("against its schema: " + fault);
  }
  return {answer, faults.empty() ? "" : answer + " " + join(faults, ", and ")};
}

}  // namespace reprise
