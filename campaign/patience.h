#pragma once

#include <functional>
#include <stop_token>

#include "base/error.h"

namespace reprise::campaign {

/// A server cannot be reached just now. Nothing is wrong with the request.
class Unavailable : public HostError {
 public:
  using HostError::HostError;
};

/// Work was given up because its stop token fired.
class Stopped : public HostError {
 public:
  Stopped() : HostError("stopped") {}
};

/// Returns false, and at once, if `stop` fires.
bool rest(const std::stop_token& stop, double seconds);

/// Repeats `attempt`, with growing pauses, for as long as it throws Unavailable. It is tried at
/// least once; after that `stop` ends the wait with Stopped.
void persist(const std::stop_token& stop, const std::function<void()>& attempt);

/// Since some moment in the past. It never goes back.
double steady_seconds();

}  // namespace reprise::campaign
