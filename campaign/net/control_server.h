#pragma once

#include <memory>

#include "campaign/site.h"

namespace reprise::campaign {

/// The campaign's HTTP interface, served on threads of its own for as long as this object lives.
class ControlServer {
 public:
  /// Throws UsageError if there is no token, or the address is bad or taken.
  explicit ControlServer(const Site& site);
  ~ControlServer();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::campaign
