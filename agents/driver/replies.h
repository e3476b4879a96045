// What the driver understands of each protocol's replies. `reply` is all that has arrived on a
// connection since the last message was answered, without any length prefix.
#pragma once

#include "protocols/input_spec.h"

namespace reprise {

/// A longer document is passed over, so that no reply can make the driver run out of memory.
inline constexpr size_t kMaxParsedBytes = 128 << 10;

/// The JSON values that `reply` starts with.
std::vector<Json> json_values(std::string_view reply);

/// False if the reply is plainly still on its way.
bool is_whole_reply(std::string_view reply, std::string_view request, const InputSpec& spec);

/// The kind of reply, such as "404". There are few kinds, whatever the service echoes.
std::string reply_code(std::string_view reply, const InputSpec& spec);

}  // namespace reprise
