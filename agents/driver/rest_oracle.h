#pragma once

#include "protocols/input_spec.h"
#include "protocols/rest_api.h"

namespace reprise {

/// Judges HTTP responses by their status and by the OpenAPI document, if the spec asks for either.
class RestOracle {
 public:
  struct Judgement {
    std::string feature;  ///< The operation and its status; empty for a request outside the API.
    std::string fault;    ///< Empty if all is well. The same for every input with this fault.
  };

  explicit RestOracle(const InputSpec& spec)
      : spec_(spec), operations_(operations_of(spec.table["openapi"])) {}

  /// `reply` must be the answer to `request`, and `closed` says whether the service then hung up.
  Judgement judge(std::string_view request, std::string_view reply, bool closed) const;

 private:
  const InputSpec& spec_;
  std::vector<Operation> operations_;
};

}  // namespace reprise
