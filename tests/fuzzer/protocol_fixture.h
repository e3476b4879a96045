#pragma once

#include <gmock/gmock.h>

#include "protocols/conversation.h"
#include "protocols/models/message_model.h"

namespace reprise {

/// A spec with these members besides the port.
inline std::string spec_text(const std::string& members) {
  return R"({"port":80,)" + members + "}";
}

/// Mutation tools whose byte-level mutator sets or inserts one byte.
struct ToyTools {
  Rng rng{1};
  MutationTools tools{rng, 1 << 20, [this](Bytes& field, size_t /*max_bytes*/) {
                        if (field.empty() || rng.one_in(2)) field.insert(field.begin(), 0);
                        rng.pick(field) = static_cast<uint8_t>(rng.next());
                      }};
  Values values{tools};

  /// `count` separate mutations of `message`.
  std::vector<std::string> mutants(const MessageModel& model, const std::string& message,
                                   size_t count = 1000) {
    std::vector<std::string> results(count, message);
    for (std::string& result : results) model.mutate(result, message, values);
    return results;
  }
};

}  // namespace reprise
