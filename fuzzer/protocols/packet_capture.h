#pragma once

#include "agents/abi/conversation/conversation.h"

namespace reprise {

/// Whether `file` starts as pcap or pcapng does.
bool is_packet_capture(std::string_view file);

/// What each client in a capture sent over TCP or UDP, one conversation per connection.
///
/// The server is the side with the spec's port. If the capture never uses that port, it is the side
/// that each connection's first packet goes to.
std::vector<Conversation> conversations_in_capture(std::string_view file, const InputSpec& spec);

}  // namespace reprise
