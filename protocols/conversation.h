// An input to a service. The host writes it and the driver plays it.
//
// It is plain messages in a row wherever they split back into the same messages. Anything else is
// a script:
//
//   reprise conversation 1
//   push 0
//     DELETE /vm/{{id}} HTTP/1.1\r\n
//     \r\n
//   send 1
//     GET /vm/{{id}} HTTP/1.1\r\n
//     \r\n
//   sleep 5000
//
// Queues and findings hold scripts: add verbs under a new version, and keep the meaning of these.
#pragma once

#include "base/text.h"
#include "protocols/input_spec.h"

namespace reprise {

inline constexpr uint32_t kConnections = 8;
inline constexpr size_t kMaxSteps = 1000;
inline constexpr uint32_t kMaxSleepMs = 600'000;

struct Step {
  enum class Verb {
    send,   ///< Sends the message and waits for the reply.
    push,   ///< Sends it and goes straight on, so that the next step is concurrent with it.
    part,   ///< Sends it and lets the service read it, but expects no reply.
    close,  ///< Ends the connection. The next message on it opens a new one.
    sleep,
  };

  Verb verb = Verb::send;
  uint32_t number = 0;  ///< The connection; for sleep, milliseconds.
  std::string message;

  bool has_message() const { return verb < Verb::close; }
  bool operator==(const Step&) const = default;
};

using Conversation = std::vector<Step>;

/// Any bytes are a conversation. Steps past kMaxSteps and lines of a script that make no sense are
/// left out, and `*problem` says so. `*starts` gets the offset of each step in `input`.
Conversation parse_conversation(std::string_view input, const InputSpec& spec,
                                std::string* problem = nullptr,
                                std::vector<size_t>* starts = nullptr);

/// `known_faults` are those of HTTP replies that are to end no run, so that what lies behind them
/// can be reached. Each becomes a comment at the top of the script.
std::string write_conversation(const Conversation& conversation, const InputSpec& spec,
                               const Words& known_faults = {});
Words known_faults_in(std::string_view input);

/// `message` as it travels.
std::string with_prefix(const std::string& message, Prefix prefix);
/// The inverse: removes one message, or as much as there is of it, from `rest`.
std::string_view take_prefixed(std::string_view& rest, Prefix prefix);

}  // namespace reprise
