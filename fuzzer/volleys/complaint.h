#pragma once

#include "protocols/models/input_model.h"

namespace reprise {

/// What a service's refusal says about the request, going by the names that it quotes.
struct Complaint {
  Complaint() = default;
  /// Empty unless `reply` is a refusal.
  Complaint(ByteView request, const Reply& reply);

  /// Whether a change at `change` removes or alters a field that was blamed.
  bool is_answered_by(ByteView variant, Extent change) const;

  std::vector<std::string> blamed;  ///< Names that the request has.
  std::vector<std::string> wanted;  ///< Names that it lacks.
};

}  // namespace reprise
