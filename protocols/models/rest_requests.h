#pragma once

#include "protocols/http_message.h"
#include "protocols/models/schema.h"
#include "protocols/rest_api.h"

namespace reprise {

/// Writes requests for the operations of an OpenAPI 3 document, which must outlive it.
class RestRequests {
 public:
  /// `headers` go into every request, and outlive it too.
  RestRequests(const Json& document, const Json& headers)
      : document_(document), headers_(headers), operations_(operations_of(document)) {}

  bool empty() const { return operations_.empty(); }

  /// Requests that create a resource and those above it, then use it by the ids in the replies.
  std::vector<std::string> sequence(Values& values) const;

  /// For each operation, some sequences that end in a valid request, and one for each way of
  /// making it invalid. The operations take turns, so a tour that is cut short still meets all.
  std::vector<std::vector<std::string>> tour(Values& values) const;

  /// Empty if the request is for no operation that takes a body.
  Schema body_schema(const HttpMessage& request) const;

 private:
  /// How a request departs from a valid one with random options.
  struct Twist {
    bool only_required = false;
    bool has_own_id = false;  ///< The last id of its path is made up, and from no reply.
    bool has_credentials = true;
    const Json* left_out = nullptr;  ///< A parameter.
    const Json* spoilt = nullptr;
  };

  std::string request(const Operation& operation, const Twist& twist, Values& values) const;
  /// Requests whose replies hold the ids in the goal's path.
  std::vector<std::string> ways_to(const Operation& goal, bool creates, Values& values) const;
  std::vector<std::string> trials_of(const Operation& operation, Values& values) const;
  std::string credentials() const;

  const Json& document_;
  const Json& headers_;
  std::vector<Operation> operations_;
};

/// Escapes what may not stand in a path segment or a query value. Placeholders pass.
std::string percent_encoded(std::string_view text);

}  // namespace reprise
