// Works on the wire format, so that a message can also hold what its type forbids.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include "base/error.h"
#include "protocols/encoding.h"
#include "protocols/models/message_model.h"

namespace reprise {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

constexpr int kMaxGeneratedNesting = 4;
constexpr int kMaxMutatedNesting = 64;

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

struct WireField {
  uint64_t tag = 0;
  std::string value;  ///< Without its length.

  int number() const { return static_cast<int>(tag >> 3); }
  uint64_t wire_type() const { return tag & 7; }
};

std::vector<WireField> parse_wire(std::string_view rest) {
  std::vector<WireField> fields;
  while (!rest.empty()) {
    WireField& field = fields.emplace_back(WireField{take_varint(rest)});
    if (field.wire_type() == kVarint) field.value = encode_varint(take_varint(rest));
    if (field.wire_type() == kFixed64) field.value = take(rest, 8);
    if (field.wire_type() == kDelimited) field.value = take(rest, take_varint(rest));
    if (field.wire_type() == kFixed32) field.value = take(rest, 4);
  }
  return fields;
}

std::string write_wire(const std::vector<WireField>& fields) {
  std::string out;
  for (const WireField& field : fields) {
    out += encode_varint(field.tag);
    if (field.wire_type() == kDelimited) out += encode_varint(field.value.size());
    out += field.value;
  }
  return out;
}

WireType wire_type_of(const FieldDescriptor& field) {
  const std::string_view name = field.type_name();
  if (name == "double" || name.ends_with("fixed64")) return kFixed64;
  if (name == "float" || name.ends_with("fixed32")) return kFixed32;
  return name == "bool" || name == "enum" || contains(name, "int") ? kVarint : kDelimited;
}

/// `declared` may be null.
void change_scalar(WireField& field, const FieldDescriptor* declared, Values& values) {
  std::string_view old = field.value;
  if (field.wire_type() == kDelimited) {
    field.value = declared && declared->type() == FieldDescriptor::TYPE_STRING
                      ? values.changed(old)
                      : values.scrambled(old);
  } else if (field.wire_type() != kVarint) {
    const size_t size = field.wire_type() == kFixed64 ? 8 : 4;
    // As floating point, the high halves are 1, infinity, not a number and minus zero.
    const uint64_t high = values.one_of({0U, 0U, 0U, 0x3ff0U, 0x7ff0U, 0x7f80U, 0xffffU, 0x8000U});
    const uint64_t value = values.integer(decode_integer(old, false));
    field.value = encode_integer(high ? high << (8 * size - 16) : value, size, false);
  } else if (declared && declared->enum_type() && !values.rng.one_in(8)) {
    const auto& type = *declared->enum_type();
    const int index = static_cast<int>(values.rng.below(type.value_count()));
    field.value = encode_varint(type.value(index)->number());
  } else {
    field.value = encode_varint(values.integer(take_varint(old)));
  }
}

std::string generate_wire(const Descriptor* type, int depth, Values& values);

WireField new_wire_field(const FieldDescriptor* declared, int depth, Values& values) {
  const uint64_t number = declared ? declared->number() : values.rng.between(1, 16);
  WireField field{number << 3 | (declared ? wire_type_of(*declared)
                                          : values.one_of({kVarint, kDelimited, kFixed32}))};
  if (declared && declared->message_type()) {
    field.value = generate_wire(declared->message_type(), depth + 1, values);
  } else if (field.wire_type() == kDelimited) {
    field.value = values.word();
  } else {
    change_scalar(field, declared, values);
  }
  return field;
}

std::string generate_wire(const Descriptor* type, int depth, Values& values) {
  if (!type) return write_wire({new_wire_field(nullptr, depth, values)});
  std::vector<WireField> fields;
  for (int i = 0; i < type->field_count() && depth <= 2 * kMaxGeneratedNesting; ++i) {
    const bool is_wanted = depth < kMaxGeneratedNesting && values.rng.one_in(2 + depth);
    if (is_wanted || type->field(i)->is_required()) {
      fields.push_back(new_wire_field(type->field(i), depth, values));
    }
  }
  return write_wire(fields);
}

void mutate_wire(std::string& message, const Descriptor* type, std::string_view donor, int depth,
                 Values& values) {
  std::vector<WireField> fields = parse_wire(message);
  const std::vector<WireField> borrowed = parse_wire(donor);
  const auto place = fields.begin() + static_cast<ptrdiff_t>(values.rng.below(fields.size()));
  const uint64_t choice = values.rng.below(10);
  if (choice <= 1 || fields.empty()) {
    const int count = type && !values.rng.one_in(10) ? type->field_count() : 0;
    const auto* declared = count ? type->field(static_cast<int>(values.rng.below(count))) : nullptr;
    fields.push_back(new_wire_field(declared, 0, values));
  } else if (choice == 2) {
    fields.erase(place);
  } else if (choice == 3 && !borrowed.empty()) {
    fields.push_back(values.rng.pick(borrowed));
  } else {
    const FieldDescriptor* declared = type ? type->FindFieldByNumber(place->number()) : nullptr;
    const bool is_nested = declared ? declared->message_type() != nullptr : values.rng.one_in(2);
    if (is_nested && place->wire_type() == kDelimited && depth < kMaxMutatedNesting) {
      const std::string itself = place->value;
      mutate_wire(place->value, declared ? declared->message_type() : nullptr, itself, depth + 1,
                  values);
    } else {
      change_scalar(*place, declared, values);
    }
  }
  message = write_wire(fields);
}

class ProtobufModel : public MessageModel {
 public:
  explicit ProtobufModel(const InputSpec& spec) {
    if (!spec.table["descriptor_set"]) return;
    const google::protobuf::LogSilencer silencer;
    google::protobuf::FileDescriptorSet files;
    if (files.ParseFromString(unescaped(spec.table["descriptor_set"].text))) {
      for (const auto& file : files.file()) pool_.BuildFile(file);
    }
    type_ = pool_.FindMessageTypeByName(spec.table["message"].text);
    if (!type_) {
      throw UsageError("[input]: descriptor_set does not define " + spec.table["message"].text +
                       "; give the full name, and make the file with protoc --include_imports -o");
    }
  }

  std::vector<std::string> generate(Values& values) const override {
    return {generate_wire(type_, 0, values)};
  }

  void mutate(std::string& message, std::string_view donor, Values& values) const override {
    if (values.rng.one_in(20)) {
      message = values.scrambled(message);
    } else {
      mutate_wire(message, type_, donor, 0, values);
    }
  }

 private:
  google::protobuf::DescriptorPool pool_;
  const Descriptor* type_ = nullptr;  ///< Without one, fields are guessed from the bytes.
};

}  // namespace

std::unique_ptr<MessageModel> protobuf_model(const InputSpec& spec) {
  return std::make_unique<ProtobufModel>(spec);
}

}  // namespace reprise
