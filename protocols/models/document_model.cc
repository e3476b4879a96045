#include "base/text.h"
#include "protocols/models/document.h"
#include "protocols/models/message_model.h"

namespace reprise {
namespace {

class DocumentModel : public MessageModel {
 public:
  explicit DocumentModel(const InputSpec& spec)
      : is_rpc_(spec.protocol == Protocol::jsonrpc),
        syntax_(spec.protocol == Protocol::yaml ? Syntax::yaml : Syntax::json),
        schema_(spec.table["schema"]) {}

  std::vector<std::string> generate(Values& values) const override {
    std::string text = generate_document(syntax_, schema_.root(), values);
    if (is_rpc_ && !schema_.root()) {
      const std::string method = json_quote(values.scrambled(values.word()));
      text = R"({"jsonrpc":"2.0","id":1,"method":)" + method + R"(,"params":)" + text + "}";
    }
    return {text.ends_with('\n') ? text : text + "\n"};
  }

  void mutate(std::string& message, std::string_view donor, Values& values) const override {
    if (is_rpc_ && values.rng.one_in(40)) {
      message = "[" + std::string(trimmed(message)).append(",").append(trimmed(donor)) + "]\n";
    } else if (values.rng.one_in(20)) {
      message = values.scrambled(message);
    } else {
      mutate_document(message, syntax_, schema_.root(), donor, values);
    }
    if (is_rpc_ && !message.ends_with('\n')) message += '\n';
  }

 private:
  bool is_rpc_;
  Syntax syntax_;
  SchemaFile schema_;
};

}  // namespace

std::unique_ptr<MessageModel> document_model(const InputSpec& spec) {
  return std::make_unique<DocumentModel>(spec);
}

}  // namespace reprise
