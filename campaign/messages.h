#pragma once

#include <string>

#include "campaign/messages.pb.h"

namespace reprise::campaign {

inline constexpr uint32_t kMessageVersion = 1;

/// Without `with_defaults`, fields that are zero or empty are left out.
std::string message_json(const google::protobuf::Message& message, bool with_defaults = false);

/// Skips fields that a later release added. Throws UsageError if `json` is no such message.
void read_message(const std::string& json, google::protobuf::Message& message);

template <typename Message>
Message message_from(const std::string& json) {
  Message message;
  read_message(json, message);
  return message;
}

/// A new task, for the agent whose job `content` is.
Envelope envelope_for(Content content, std::string_view sender, uint32_t run);

/// Sixteen random hex digits.
std::string random_name();

}  // namespace reprise::campaign
