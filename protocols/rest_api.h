#pragma once

#include "protocols/json.h"

namespace reprise {

/// One method on one path of an OpenAPI 3 document, which must outlive it.
struct Operation {
  std::string method;  ///< In upper case.
  std::string path;    ///< With the server's base path, and with {parameters}.
  const Json* definition = nullptr;
  std::vector<const Json*> parameters;
};

std::vector<Operation> operations_of(const Json& document);

/// By the status itself or its range, and not by `default`.
const Json& declared_response(const Operation& operation, int status);

/// The most specific of the media types and ranges in `content` that covers `type`.
const Json& declared_media(const Json& content, const std::string& type);

/// The operation that a request is for, or null. Literal segments win over parameters. An empty
/// method stands for any.
const Operation* find_operation(const std::vector<Operation>& operations, std::string_view method,
                                std::string_view path);

}  // namespace reprise
