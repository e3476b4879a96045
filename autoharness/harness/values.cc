#include "autoharness/harness/values.h"

#include <algorithm>

namespace reprise::source {
namespace {

using facts::Type;

Words distinct_numbers(const std::vector<int64_t>& numbers) {
  Words values;
  for (const int64_t number : numbers) {
    const std::string text = std::to_string(number);
    if (std::ranges::find(values, text) == values.end()) values.push_back(text);
  }
  return values;
}

Words enum_values(const Program& program, const Type& type) {
  const facts::Definition* definition = program.definition(type);
  if (definition == nullptr || definition->values().empty()) return {"0"};
  return distinct_numbers({definition->values().begin(), definition->values().end()});
}

/// Returns a variable that holds the next number in the input.
std::string take_number(HarnessCode& code, std::string_view type) {
  std::string number = code.name("number");
  code.line("{} {};", type, number);
  code.line("fuzz_take(&{0}, sizeof {0}, &data, &size);", number);
  return number;
}

void fill_fields(HarnessCode& code, const Program& program, const facts::Definition& definition,
                 const std::string& place) {
  std::vector<int> pointers;
  for (int i = 0; i < definition.fields_size(); ++i) {
    const facts::Field& field = definition.fields(i);
    const std::string member = place + "." + field.name();
    if (field.name().empty() || field.type().is_const()) continue;
    if (field.type().kind() == Type::POINTER) {
      pointers.push_back(i);
    } else if (field.is_bit_field() && field.type().kind() != Type::ENUM) {
      const std::string number = take_number(code, "uint8_t");
      code.line("{} = {};", member, number);
    } else {
      fill_from_input(code, program, field.type(), member);
    }
  }
  for (int i = 0; i < definition.fields_size(); ++i) {
    const facts::Field& field = definition.fields(i);
    if (field.type().kind() != Type::ARRAY) continue;
    if (const int length = length_field(definition, i); length >= 0) {
      code.line("{0}.{1} = (size_t){0}.{1} % {2};", place, definition.fields(length).name(),
                field.type().count() + 1);
    } else if (field.type().element().kind() == Type::CHAR) {
      code.line("{}.{}[{}] = 0;", place, field.name(), field.type().count() - 1);
    }
  }
  for (const int i : pointers) {
    const facts::Field& field = definition.fields(i);
    const int length = length_field(definition, i);
    const InputPiece piece = take_piece(code, i == pointers.back());
    const std::string copy = code.name(field.name());
    code.line("void *{} = fuzz_copy({}, {}, {});", copy, piece.data, piece.size,
              field.type().element().kind() == Type::CHAR ? 1 : 0);
    code.defer(fmt::format("free({});", copy));
    code.line("{}.{} = ({}){};", place, field.name(), field.type().spelling(), copy);
    if (length < 0) continue;
    const std::string limit = length_limit(definition.fields(length).type());
    code.line("{}.{} = {};", place, definition.fields(length).name(),
              limit.empty() ? piece.size : fmt::format("{0} < {1} ? {0} : {1}", piece.size, limit));
  }
}

}  // namespace

InputPiece take_piece(HarnessCode& code, bool is_last) {
  if (is_last) return {"data", "size"};
  InputPiece piece = {code.name("line"), code.name("line_size")};
  code.line("const uint8_t *{} = data;", piece.data);
  code.line("size_t {} = fuzz_line(&data, &size);", piece.size);
  return piece;
}

Words scalar_values(const Program& program, const Type& type, const std::string& name,
                    uint32_t traits, const std::vector<int64_t>& constants) {
  constexpr int64_t kLargestPlainConstant = 1 << 16;
  if (type.kind() == Type::ENUM) return enum_values(program, type);
  if (type.kind() == Type::BOOL || has_word(name, {"is", "has"})) return {"0", "1"};
  if (type.kind() == Type::FLOATING) return {"1"};
  if (type.kind() == Type::CHAR) return {"','"};
  if (has_word(name, {"offset", "off", "pos", "position", "start", "index", "idx", "i"}))
    return {"0"};
  if (has_word(name, {"base", "radix"})) return {"10", "16"};
  if (has_word(name, {"max", "limit", "cap", "capacity"})) return {"64"};
  if (names_length(name)) return {"16"};
  const bool is_flags = has_word(name, {"flag", "flags", "options", "opts", "mask"});
  if ((traits & (facts::ADDRESSING | facts::ASSERTED)) != 0 && !is_flags) return {"0"};

  std::vector<int64_t> numbers = {0, 1};
  for (const int64_t constant : constants) {
    if (constant >= 0 && (is_flags || constant < kLargestPlainConstant))
      numbers.push_back(constant);
  }
  return distinct_numbers(numbers);
}

void fill_from_input(HarnessCode& code, const Program& program, const Type& type,
                     const std::string& place) {
  const facts::Definition* definition = program.definition(type);
  const Type::Kind inner = type.element().kind();
  if (type.kind() == Type::BOOL) {
    const std::string number = take_number(code, "uint8_t");
    code.line("{} = ({} & 1) != 0;", place, number);
  } else if (type.kind() == Type::ENUM) {
    const Words values = enum_values(program, type);
    const std::string table = code.name("values", "fuzz_");
    code.define(fmt::format("static const long long {}[] = {{{}}};", table, join(values, ", ")));
    const std::string number = take_number(code, "uint8_t");
    code.line("{0} = (__typeof__({0}))({1}[{2} % {3}]);", place, table, number, values.size());
  } else if (type.kind() == Type::RECORD && definition != nullptr && !definition->is_union()) {
    fill_fields(code, program, *definition, place);
  } else if (type.kind() == Type::ARRAY &&
             (inner == Type::RECORD || inner == Type::ENUM || inner == Type::BOOL)) {
    const size_t mark = code.mark();
    const std::string index = code.name("index");
    code.open(fmt::format("for (size_t {0} = 0; {0} < {1}; ++{0})", index, type.count()));
    fill_from_input(code, program, type.element(), fmt::format("{}[{}]", place, index));
    code.unwind(mark);
  } else {
    code.line("fuzz_take(&{0}, sizeof {0}, &data, &size);", place);
  }
}

std::string define_stub(HarnessCode& code, const Type& function, bool varies) {
  const Type& result = function.element();
  const bool is_number = result.kind() == Type::BOOL || is_integer(result);
  if (!is_number && result.kind() != Type::VOID) return "";
  Words parameters;
  bool fills_buffer = false;
  for (const Type& parameter : function.parameters()) {
    const Type& element = parameter.element();
    fills_buffer |= parameter.kind() == Type::POINTER && is_byte(element) && !element.is_const();
    parameters.push_back(fmt::format("{} p{}", type_text(parameter), parameters.size()));
  }
  // Which of 0 and 1 means "go on" is not known. A larger result could claim bytes that it never
  // gave.
  const std::string value = !is_number ? ""
                            : !varies || fills_buffer || result.bytes() > 4
                                ? "0"
                                : code.choice({"0", "1"});
  std::string name = code.name("callback", "fuzz_");
  code.define(fmt::format("static {} {}({}) {{ return {}; }}", result.spelling(), name,
                          parameters.empty() ? "void" : join(parameters, ", "), value));
  return name;
}

std::string length_limit(const Type& type) {
  if (type.bytes() >= 4 || type.bytes() == 0) return "";
  const bool is_unsigned = type.spelling().starts_with("unsigned");
  return std::to_string((1U << (8 * type.bytes() - (is_unsigned ? 0 : 1))) - 1);
}

}  // namespace reprise::source
