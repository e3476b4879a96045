#pragma once

#include "protocols/conversation.h"

namespace reprise {

inline constexpr size_t kMaxCaptureMib = 256;
/// What may stand in for missing bytes, beside 16 times the size of the capture.
inline constexpr size_t kMaxCaptureFillerBytes = 1 << 20;

/// Whether `file` starts as pcap or pcapng does, compressed or not.
bool is_packet_capture(std::string_view file);

/// What each client in a capture sent over TCP or UDP, one conversation per connection.
///
/// The server is the side with the spec's port. If the capture never uses that port, it is the side
/// that each connection's first packet goes to. Messages that were captured in part are completed,
/// and `*gaps` grows by their number.
std::vector<Conversation> conversations_in_capture(std::string_view file, const InputSpec& spec,
                                                   size_t* gaps = nullptr);

}  // namespace reprise
