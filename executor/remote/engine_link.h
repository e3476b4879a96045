#pragma once

#include "executor/engine.h"
#include "model/engine.pb.h"

namespace reprise {

/// The way to an EngineServer: a call in this process, or messages to the emulated host.
class EngineLink {
 public:
  explicit EngineLink(const std::optional<EmulatedHostOptions>& emulated_host);
  ~EngineLink();

  /// The loaded guest's, if it is in this process.
  Executor* local_executor() const;

  /// Cleared, and kept between calls so that its buffers are too.
  proto::EngineRequest& new_request();
  /// Sends that request. Rethrows the server's errors. The reply lasts until the next call.
  const proto::EngineReply& call();

 private:
  std::unique_ptr<class EngineServer> server_;
  std::unique_ptr<EmulatedHost> host_;
  proto::EngineRequest request_;
  proto::EngineReply reply_;
};

}  // namespace reprise
