#pragma once

#include "protocols/http_message.h"
#include "protocols/models/schema.h"
#include "protocols/rest_api.h"

namespace reprise {

/// Writes requests for the operations of an OpenAPI 3 document, which must outlive it.
class RestRequests {
 public:
  explicit RestRequests(const Json& document)
      : document_(document), operations_(operations_of(document)) {}

  bool empty() const { return operations_.empty(); }

  /// Requests that create a resource and those above it, then use it by the ids in the replies.
  std::vector<std::string> sequence(Values& values) const;

  /// Empty if the request is for no operation that takes a body.
  Schema body_schema(const HttpMessage& request) const;

 private:
  std::string request(const Operation& operation, Values& values) const;
  std::string credentials() const;

  const Json& document_;
  std::vector<Operation> operations_;
};

/// Escapes what may not stand in a path segment or a query value. Placeholders pass.
std::string percent_encoded(std::string_view text);

}  // namespace reprise
