#include "protocols/contract.h"

#include "protocols/request_check.h"

namespace reprise {
namespace {

std::string breach_by_type(const Operation& operation, const Json& declared, const Json& document,
                           const HttpMessage& response) {
  const std::string type = bare_media_type(response.header("content-type"));
  const Json& content = declared["content"];
  // Swagger 2.0 declares the types once for all of an operation's responses.
  const Json& own = (*operation.definition)["produces"];
  const Json& produced = own ? own : document["produces"];
  const auto is_type = [&](const Json& one) {
    return bare_media_type(one.text) == type || contains(one.text, "*");
  };
  const bool fits = content.at(0) ? !!declared_media(content, type)
                                  : !produced.at(0) || std::ranges::any_of(produced, is_type);
  if (fits) return {};
  return type.empty() ? "with no Content-Type" : "with a Content-Type that is not declared";
}

}  // namespace

Words breaches(const Operation& operation, const Json& document, const HttpMessage& request,
               const HttpMessage& response) {
  const int status = response.status();
  const RequestCheck check(request, operation, document);
  // A request that HTTP itself turns away never reaches the operation.
  if (status / 100 == 1 || !check.is_plain_http) return {};
  Words found;
  const Json& exact = declared_response(operation, status);
  const Json& declared =
      (exact ? exact : (*operation.definition)["responses"]["default"]).resolved(document);
  const bool is_accepted = status / 100 == 2;
  if (check.is_surely_valid && (status == 400 || status == 415 || status == 422))
    found.emplace_back("to a valid request");
  if (is_accepted && !check.violation.empty()) found.push_back("though " + check.violation);
  if (check.lacks_credentials && (is_accepted || (status == 404 && !contains(operation.path, "{"))))
    found.emplace_back("to a request without credentials");
  if (!declared) found.emplace_back("with a status that is not declared");
  if (status != 204 && status != 304 && request.method != "HEAD") {
    if (std::string breach = breach_by_type(operation, declared, document, response);
        !breach.empty())
      found.push_back(std::move(breach));
  }
  return found;
}

std::string breach_by_method(const std::vector<Operation>& operations, const HttpMessage& request,
                             const HttpMessage& response) {
  const Operation* other = find_operation(operations, {}, request.path());
  // Servers answer HEAD and OPTIONS by themselves, and may not know rarer methods at all.
  if (other == nullptr ||
      !is_any_of(request.method, {"GET", "POST", "PUT", "PATCH", "DELETE", "TRACE"}))
    return {};
  const int status = response.status();
  const std::string answer =
      "a method that " + other->path + " does not declare was answered " + std::to_string(status);
  if (status == 405) return response.find("allow") ? "" : answer + " with no Allow header";
  const bool is_wrong =
      status / 100 == 2 || status == 500 || (status == 404 && !contains(other->path, "{"));
  return is_wrong ? answer : "";
}

}  // namespace reprise
