#include "protocols/rest_api.h"

#include "base/text.h"
#include "protocols/http_message.h"

namespace reprise {
namespace {

std::string base_path(const Json& server) {
  std::string url = server["url"].text;
  for (const Json& variable : server["variables"]) {
    url = replaced(url, "{" + variable.key + "}", variable["default"].text);
  }
  std::string_view path = url;
  if (contains(path, "//")) take_until(path, "//");
  take(path, path.find('/'));
  if (path.ends_with('/')) path.remove_suffix(1);
  return std::string(path);
}

/// How many literal segments match, or -1 if `path` does not fit.
int literal_matches(std::string_view pattern, std::string_view path) {
  if (pattern.ends_with('/') != path.ends_with('/')) return -1;
  int literals = 0;
  while (!pattern.empty() || !path.empty()) {
    if (pattern.empty() || path.empty()) return -1;
    const std::string_view wanted = take_until(pattern, "/");
    const std::string_view segment = take_until(path, "/");
    if (!contains(wanted, "{")) {
      if (wanted != segment) return -1;
      ++literals;
    } else if (segment.empty() || !segment.starts_with(wanted.substr(0, wanted.find('{'))) ||
               !segment.ends_with(wanted.substr(wanted.rfind('}') + 1))) {
      return -1;
    }
  }
  return literals;
}

}  // namespace

std::vector<Operation> operations_of(const Json& document) {
  const std::string base = base_path(document["servers"].at(0));
  std::vector<Operation> operations;
  for (const Json& entry : document["paths"]) {
    const Json& item = entry.resolved(document);
    for (const char* method : {"POST", "PUT", "GET", "PATCH", "HEAD", "OPTIONS", "DELETE"}) {
      const Json& definition = item[lowered(method)];
      if (!definition) continue;
      Operation operation{method, base + entry.key, &definition};
      for (const Json* owner : {&definition, &item}) {
        for (const Json& parameter : (*owner)["parameters"]) {
          operation.parameters.push_back(&parameter.resolved(document));
        }
      }
      operations.push_back(std::move(operation));
    }
  }
  return operations;
}

const Json& declared_response(const Operation& operation, int status) {
  const std::string digits = std::to_string(status);
  const Json& responses = (*operation.definition)["responses"];
  for (const std::string& key : {digits, digits.substr(0, 1) + "XX", digits.substr(0, 1) + "xx"}) {
    if (responses[key]) return responses[key];
  }
  return responses[digits];
}

const Json& declared_media(const Json& content, const std::string& type) {
  for (const std::string& range : {type, type.substr(0, type.find('/')) + "/*"}) {
    for (const Json& media : content) {
      if (bare_media_type(media.key) == range) return media;
    }
  }
  return content["*/*"];
}

const Operation* find_operation(const std::vector<Operation>& operations, std::string_view method,
                                std::string_view path) {
  const Operation* best = nullptr;
  int best_literals = -1;
  for (const Operation& operation : operations) {
    const int literals =
        method.empty() || operation.method == method ? literal_matches(operation.path, path) : -1;
    if (literals > best_literals) {
      best = &operation;
      best_literals = literals;
    }
  }
  return best;
}

}  // namespace reprise
