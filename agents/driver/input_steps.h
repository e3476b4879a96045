#pragma once

#include "protocols/conversation.h"

namespace reprise {

/// The steps of the run's input, whose ending may be replaced at an incremental snapshot.
///
/// Where a message ends can depend on what follows it, so the whole input is parsed again then, and
/// the run starts afresh if the steps that were already played come out differently.
class InputSteps {
 public:
  /// `input` is what reprise_snapshot returned.
  InputSteps(std::string_view input, const InputSpec& spec);

  const Conversation& all() const { return steps_; }

  /// Call before playing step `next`. True if the steps from there on have changed.
  bool pass_boundary(size_t next);

 private:
  const InputSpec& spec_;
  std::string_view input_;
  std::string parsed_text_;
  std::vector<size_t> starts_;
  Conversation steps_;
};

}  // namespace reprise
