#pragma once

#include <memory>

#include "executor/vm_debuggee.h"
#include "executor/vm_executor.h"
#include "model/engine.pb.h"

namespace reprise {

/// Does all the work that needs KVM, on behalf of an Engine in this process or outside the emulated
/// host. It boots one guest, or loads one.
class EngineServer {
 public:
  /// A failure is returned in the reply.
  void handle(const proto::EngineRequest& request, proto::EngineReply& reply);

  Executor* executor() const { return executor_.get(); }

 private:
  void dispatch(const proto::EngineRequest& request, proto::EngineReply& reply);
  void load_snapshot(const proto::EngineRequest::Load& request);
  void put_pages(const proto::Pages& pages);
  void boot(const proto::EngineRequest::Boot& request, proto::EngineReply& reply);
  void take_pages(proto::Pages& pages);
  void run(const proto::EngineRequest::Run& request, proto::EngineReply& reply);
  void debug(const proto::EngineRequest::Debug& request, proto::EngineReply& reply);

  std::unique_ptr<GuestMemory> boot_memory_;
  std::vector<PageNumber> pages_to_take_;  ///< Last first.

  std::unique_ptr<Runner> runner_;
  std::unique_ptr<VmExecutor> executor_;
  std::unique_ptr<VmDebuggee> debuggee_;
};

/// RAM travels in pieces of this many pages, so that neither end needs a second copy of it.
inline constexpr size_t kPagesPerMessage = 64;

}  // namespace reprise
