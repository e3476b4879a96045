// What a reply can do against an OpenAPI 3 document, besides breaking its body's schema.
#pragma once

#include "base/text.h"
#include "protocols/http_message.h"
#include "protocols/rest_api.h"

namespace reprise {

/// Each continues "GET /pets answered 200", and holds no value from the request.
Words breaches(const Operation& operation, const Json& document, const HttpMessage& request,
               const HttpMessage& response);

/// For a request that is for no operation. Empty unless its path is declared with other methods,
/// and the response does not say so.
std::string breach_by_method(const std::vector<Operation>& operations, const HttpMessage& request,
                             const HttpMessage& response);

}  // namespace reprise
