#pragma once

#include "protocols/http_message.h"
#include "protocols/rest_api.h"

namespace reprise {

/// How a request stands to its operation in an OpenAPI 3 document. It may be neither surely valid
/// nor surely invalid, because some keywords are not checked and servers read some values kindly.
struct RequestCheck {
  RequestCheck(const HttpMessage& request, const Operation& operation, const Json& document);

  std::string violation;  ///< The first, with no value from the request. Empty if none is certain.
  /// Its head is well formed, and has no header but those of the operation and of any request.
  bool is_plain_http = false;
  bool is_surely_valid = true;
  bool lacks_credentials = false;  ///< The operation demands some, and the request has none.
};

}  // namespace reprise
