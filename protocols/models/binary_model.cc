#include <algorithm>

#include "protocols/encoding.h"
#include "protocols/models/message_model.h"

namespace reprise {
namespace {

/// Text that follows its own length, as in XDR and many other encodings.
struct CountedText {
  size_t length_at = 0;
  size_t width = 0;
  bool big_endian = true;
  std::string_view text;
};

std::vector<CountedText> counted_texts(std::string_view bytes) {
  constexpr size_t kShortest = 3;
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; };
  constexpr std::pair<size_t, bool> kLengthTypes[] = {
      {4, true}, {4, false}, {2, true}, {2, false}, {1, true}};
  std::vector<CountedText> found;
  for (size_t at = 1; at < bytes.size(); ++at) {
    // A length's own last byte may look like text, but not two bytes of it.
    if (at >= 2 && is_text(bytes[at - 1]) && is_text(bytes[at - 2])) continue;
    for (const auto& [width, big_endian] : kLengthTypes) {
      if (width > at) continue;
      const uint64_t size = decode_integer(bytes.substr(at - width, width), big_endian);
      const std::string_view text = bytes.substr(at, size);
      if (size < kShortest || text.size() != size || !std::ranges::all_of(text, is_text)) continue;
      found.push_back({at - width, width, big_endian, text});
      at += size;
      break;
    }
  }
  return found;
}

/// Puts `text` in the place of `inner`, and mends its length and any padding to four bytes.
std::string with_text(std::string_view bytes, const CountedText& inner, std::string_view text) {
  const auto padding = [](size_t size) { return std::string(-size % 4, '\0'); };
  std::string_view rest = bytes.substr(inner.length_at + inner.width + inner.text.size());
  const bool is_padded =
      inner.width == 4 && inner.big_endian && consume(rest, padding(inner.text.size()));
  return std::string(bytes.substr(0, inner.length_at))
      .append(encode_integer(text.size(), inner.width, inner.big_endian))
      .append(text)
      .append(is_padded ? padding(text.size()) : "")
      .append(rest);
}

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

  std::string replaced(std::string_view message, Extent part,
                       std::string_view with) const override {
    std::vector<std::string> fields = layout_.take_message(message);
    for (std::string& field : fields) {
      if (part.start < field.size() || &field == &fields.back()) {
        part.start = std::min(part.start, field.size());
        field = replaced_in_field(field, part, with);
        break;
      }
      part.start -= field.size();
    }
    return layout_.assemble(std::move(fields));
  }

 private:
  std::string replaced_in_field(std::string_view field, Extent part, std::string_view with) const {
    for (const CountedText& inner : counted_texts(field)) {
      const size_t start = inner.length_at + inner.width;
      if (part.start < start || part.end() > start + inner.text.size()) continue;
      part.start -= start;
      return with_text(field, inner, MessageModel::replaced(inner.text, part, with));
    }
    return MessageModel::replaced(field, part, with);
  }

  static std::string changed(const Layout::Field& field, std::string_view old, Values& values) {
    if (field.values.size() > 1 && !values.rng.one_in(4)) return values.rng.pick(field.values);
    if (!field.size && values.rng.one_in(2)) {
      const std::vector<CountedText> texts = counted_texts(old);
      if (!texts.empty()) {
        const CountedText& inner = values.rng.pick(texts);
        return with_text(old, inner,
                         values.with_word_changed(inner.text, inner.text, " \n=<>/'\",:"));
      }
    }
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
