#pragma once

#include <cstdint>

#include "protocols/json.h"
#include "protocols/layout.h"

namespace reprise {

/// Where the driver finds Workload::input_table in the guest.
inline constexpr const char* kInputSpecPath = "/reprise/input.json";

enum class Protocol { raw, lines, http, dns, smtp, jsonrpc, json, yaml, protobuf, binary };
enum class Transport { tcp, udp, unix_socket, standard_input, file };
/// The length that the driver puts before each message.
enum class Prefix { none, u16be, u16le, u32be, u32le, varint, content_length };

/// The manifest's [input] table (docs/protocols.md), with defaults filled in.
///
/// Keys that name files hold their contents instead: `openapi` and `schema` as JSON, the others as
/// escaped strings.
class InputSpec {
  const std::string text_;

 public:
  /// Throws UsageError.
  explicit InputSpec(std::string json);
  InputSpec(const InputSpec&) = delete;
  InputSpec& operator=(const InputSpec&) = delete;

  /// It is a command, and each input is one document to it and no series of messages.
  bool takes_whole_input() const;

  const Json table;
  Protocol protocol = Protocol::raw;
  Transport transport = Transport::tcp;
  Prefix prefix = Prefix::none;
  uint16_t port = 0;
  bool greeting = false;       ///< The service speaks first.
  bool server_errors = false;  ///< A 5xx reply can be a finding.
  bool contract = false;       ///< So can any other breach of the API file.
  uint64_t start_ms = 0;
  uint64_t reply_ms = 0;
  uint64_t quiet_ms = 0;
  Layout layout;
};

}  // namespace reprise
