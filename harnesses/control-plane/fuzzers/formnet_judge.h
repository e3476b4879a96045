// Judges the overlay. Once a script has ended and every link is whole, each node must hold the
// hub's registry and be reachable from the others.
#pragma once

#include "underlay.h"

namespace plane {

inline constexpr char kFormnetFuzzers[] =
    "formnet-nat formnet-discovery formnet-packets formnet-reliability";

/// Says that the script has done something after which the links need checking.
void note_disturbance();
void cut_link(Host node, Cut cut);

/// POSTs to the hub.
void ask_hub(const kit::Step& step, const std::string& path, const std::string& body);

/// Sends a datagram through a tunnel, and says whether its echo came soon. An echo may be lost, but
/// never altered or repeated.
bool probe(Host from, Host to, size_t size);

}  // namespace plane
