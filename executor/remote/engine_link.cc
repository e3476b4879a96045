#include "executor/remote/engine_link.h"

#include "base/error.h"
#include "base/heap.h"
#include "executor/boot_failure.h"
#include "executor/remote/engine_server.h"
#include "model/codec.h"

namespace reprise {
namespace {

void parse_engine_message(ByteView bytes, google::protobuf::MessageLite& message) {
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw HostError("a message to or from the emulated host was damaged");
  }
}

}  // namespace

EngineLink::EngineLink(const std::optional<EmulatedHostOptions>& emulated_host) {
  if (emulated_host) {
    host_ = std::make_unique<EmulatedHost>(*emulated_host);
  } else {
    server_ = std::make_unique<EngineServer>();
  }
}

EngineLink::~EngineLink() = default;

Executor* EngineLink::local_executor() const { return server_ ? server_->executor() : nullptr; }

proto::EngineRequest& EngineLink::new_request() {
  request_.Clear();
  return request_;
}

const proto::EngineReply& EngineLink::call() {
  reply_.Clear();
  if (server_) {
    server_->handle(request_, reply_);
  } else {
    host_->channel().send(bytes_of(request_.SerializeAsString()));
    parse_engine_message(host_->channel().receive(), reply_);
  }
  if (!reply_.usage_error().empty()) {
    if (!request_.has_boot()) throw UsageError(reply_.usage_error());
    std::vector<Outcome> failures;
    for (const proto::Outcome& failure : reply_.outcomes()) failures.push_back(decode(failure));
    throw BootFailure(reply_.usage_error(), std::move(failures));
  }
  if (!reply_.host_error().empty()) throw HostError(reply_.host_error());
  return reply_;
}

void serve_engine(Channel& channel) {
  // Page faults are dear in the emulated host, so the heap keeps what a message needed.
  keep_heap_blocks_up_to(16 << 20);
  EngineServer server;
  proto::EngineRequest request;
  proto::EngineReply reply;
  std::string message;
  while (true) {
    parse_engine_message(channel.receive(), request);
    reply.Clear();
    server.handle(request, reply);
    reply.SerializeToString(&message);
    channel.send(bytes_of(message));
  }
}

}  // namespace reprise
