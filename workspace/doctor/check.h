#pragma once

#include <string>
#include <vector>

namespace reprise {

/// One line of `reprise doctor`.
struct Check {
  std::string name;
  bool ok = false;
  std::string detail;
  std::string remedy;    ///< Shown if it is not ok.
  bool required = true;  ///< Whether Reprise is unusable without it.
};

/// What this host has. Starts no guest.
std::vector<Check> check_host(const std::string& accel);

/// Runs the self-check target to see whether resets are whole and runs repeat on this host.
std::vector<Check> qualify_host(const std::string& accel);

}  // namespace reprise
