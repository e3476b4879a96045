#pragma once

#include "model/outcome.h"
#include "model/target_settings.h"
#include "protocols/models/input_model.h"

namespace reprise {

/// One message of a conversation that has run, and what came of it.
struct Exchange {
  Bytes message;
  std::optional<Reply> reply;  ///< Unknown if the transcript does not match the messages.
  std::vector<uint32_t> new_blocks;
};

/// Those of a failed run end before the message that was under way.
std::vector<Exchange> exchanges_of(const InputModel& model, ByteView input, const Outcome& outcome);

/// Equal for replies that say the same about different objects.
std::string kind_of(const Reply& reply);

/// As many of `messages` as fit in one input. Drops the others.
Bytes join_within(const InputModel& model, std::vector<Bytes>& messages, size_t max_input_bytes);

/// How long a conversation may be. It must stay well below the timeout, or its length alone would
/// make it a hang.
class Pace {
 public:
  void note_run(const Outcome& outcome, size_t messages) {
    message_ns_ = std::max(message_ns_ - message_ns_ / 16, outcome.busy_ns / messages);
  }
  size_t messages_in(uint64_t busy_ns) const { return busy_ns / (message_ns_ + 1); }
  size_t affordable_messages(const TargetSettings& target) const {
    constexpr uint64_t kTimeoutsPerRun = 8;
    return messages_in(target.timeout_ns / kTimeoutsPerRun);
  }

 private:
  uint64_t message_ns_ = 0;  ///< What a request has cost lately, at worst.
};

}  // namespace reprise
