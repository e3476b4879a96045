#include "protocols/models/input_model.h"

#include <algorithm>

namespace reprise {

void InputModel::mutate_rest(Bytes& input, size_t kept, ByteView other,
                             const MutationTools& tools) const {
  constexpr int kAttempts = 24;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Bytes mutant = input;
    if (tools.rng.one_in(3)) {
      splice(mutant, other, tools);
    } else {
      mutate(mutant, tools);
    }
    const size_t shared = std::ranges::mismatch(mutant, input).in1 - mutant.begin();
    if (shared < kept || mutant == input) continue;
    input = std::move(mutant);
    return;
  }
}

}  // namespace reprise
