#include "agents/abi/conversation/text.h"
#include "fuzzer/protocols/message_model.h"

namespace reprise {
namespace {

class BinaryModel : public MessageModel {
 public:
  explicit BinaryModel(const Layout& layout) : layout_(layout) {
    for (size_t i = 0; i < layout.fields().size(); ++i) {
      const Layout::Field& field = layout.fields()[i];
      // A field with one good value is a magic number, and rarely worth changing.
      const size_t weight = field.is_derived() || field.values.size() == 1 ? 1
                            : field.size                                   ? 8
                                                                           : 24;
      weighted_.insert(weighted_.end(), weight, i);
    }
  }

  std::vector<std::string> generate(Values& values) const override {
    std::vector<std::string> parts;
    for (const Layout::Field& field : layout_.fields()) {
      parts.push_back(field.values.empty() ? changed(field, "", values)
                                           : values.rng.pick(field.values));
    }
    return {layout_.assemble(std::move(parts))};
  }

  void mutate(std::string& message, std::string_view donor, Values& values) const override {
    std::string_view rest = message;
    std::vector<std::string> parts = layout_.take_message(rest);
    const std::vector<std::string> borrowed = layout_.take_message(donor);
    const size_t index = values.rng.pick(weighted_);
    const Layout::Field& field = layout_.fields()[index];
    const bool borrows = borrowed[index] != parts[index] && values.rng.one_in(3);
    parts[index] = borrows ? borrowed[index] : changed(field, parts[index], values);
    if (!field.is_derived()) {
      message = layout_.assemble(std::move(parts));
      return;
    }
    message.clear();
    for (const std::string& part : parts) message += part;
  }

 private:
  static std::string changed(const Layout::Field& field, std::string_view old, Values& values) {
    if (field.values.size() > 1 && !values.rng.one_in(4)) return values.rng.pick(field.values);
    if (!field.is_integer || values.rng.one_in(4)) return values.scrambled(old);
    return encode_integer(values.integer(decode_integer(old, field.big_endian)), field.size,
                          field.big_endian);
  }

  const Layout& layout_;
  std::vector<size_t> weighted_;  ///< Indices of fields, each as often as it deserves.
};

}  // namespace

std::unique_ptr<MessageModel> binary_model(const InputSpec& spec) {
  return std::make_unique<BinaryModel>(spec.layout);
}

}  // namespace reprise
