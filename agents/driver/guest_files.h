#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace reprise {

/// Looks `name` up on PATH unless it has a slash. Throws UsageError.
std::string find_guest_program(const std::string& name);

/// The address that /etc/hosts gives `host`, or else `host` itself.
std::string address_of_host(const std::string& host);

/// Whether a file outside the distribution's folders is named as keys and certificates are.
bool guest_has_key_file();

/// How many connections to this TCP port wait to be accepted, in the driver's namespace.
uint64_t waiting_clients(uint16_t port);

/// What listens in any namespace: "tcp port 80", "udp6 port 53", "socket /run/x.sock".
std::set<std::string> listening_sockets();

}  // namespace reprise
