#pragma once

#include <memory>

#include "protocols/input_spec.h"
#include "protocols/models/values.h"

namespace reprise {

/// Makes and changes single messages of one protocol. Any bytes must be tolerated as a message.
class MessageModel {
 public:
  virtual ~MessageModel() = default;

  /// One message, or several that belong together. Never none.
  virtual std::vector<std::string> generate(Values& values) const = 0;

  /// Series of messages that are worth trying once each, before chance has its turn.
  virtual std::vector<std::vector<std::string>> tour(Values& /*values*/) const { return {}; }

  /// Changes one field and mends what depends on it. `donor` is a message to borrow fields from.
  virtual void mutate(std::string& message, std::string_view donor, Values& values) const = 0;

  /// Puts `with` in the place of `part`, and mends what depends on it.
  virtual std::string replaced(std::string_view message, Extent part, std::string_view with) const {
    return std::string(message).replace(part.start, part.size, with);
  }
};

// `spec` must outlive the model.
std::unique_ptr<MessageModel> raw_model();
std::unique_ptr<MessageModel> lines_model();
std::unique_ptr<MessageModel> smtp_model();
std::unique_ptr<MessageModel> dns_model();
std::unique_ptr<MessageModel> http_model(const InputSpec& spec);
/// For json, yaml and jsonrpc.
std::unique_ptr<MessageModel> document_model(const InputSpec& spec);
std::unique_ptr<MessageModel> binary_model(const InputSpec& spec);
/// Throws UsageError if the descriptor set is unusable.
std::unique_ptr<MessageModel> protobuf_model(const InputSpec& spec);

}  // namespace reprise
