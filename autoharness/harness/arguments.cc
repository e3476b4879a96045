#include "autoharness/harness/arguments.h"

#include <algorithm>

namespace reprise::source {
namespace {

using facts::Function;
using facts::Type;

constexpr int kScratchBytes = 4 << 20;

}  // namespace

std::string pointee_text(const std::string& pointer) {
  return pointer.starts_with('&') ? pointer.substr(1) : "(*" + pointer + ")";
}

std::string ArgumentWriter::typed_null(const Type& type) const {
  return code_.is_cxx() ? fmt::format("({})nullptr", type.spelling()) : "NULL";
}

std::string ArgumentWriter::scalar(const Type& type, Words values) {
  if (has(kNonZero)) std::erase(values, "0");
  if (values.empty()) values = {type.kind() == Type::ENUM ? "0" : "1"};
  if (has(kOneValue)) values.resize(1);
  const std::string value = code_.choice(values);
  return contains(type.spelling(), "(") ? value : fmt::format("({}){}", type.spelling(), value);
}

HeldObject ArgumentWriter::declare_object(const Type& record, const std::string& hint) {
  const std::string name = code_.name(hint);
  code_.declare(record, name);
  return {"&" + name, &record};
}

std::string ArgumentWriter::as_argument(const Type& type, const HeldObject& object) {
  if (type.kind() == Type::POINTER) return object.pointer;
  const std::string value = pointee_text(object.pointer);
  return type.is_rvalue() ? fmt::format("static_cast<{}>({})", type.spelling(), value) : value;
}

std::string ArgumentWriter::heap_variable(const Type& type, const std::string& hint,
                                          const std::string& value, bool is_given_away) {
  std::string name = code_.name(hint);
  code_.line("{0} {1} = ({0}){2};", type_text(type), name, value);
  if (!has(kNoCleanUp) && !is_given_away) code_.defer(fmt::format("free((void *){});", name));
  return name;
}

void ArgumentWriter::write_inputs(const Function& function, int count, Words& arguments) {
  const std::vector<Parameter>& parameters = lifecycles_->parameters(function);
  std::vector<std::pair<double, int>> inputs;
  for (int i = 0; i < count; ++i) {
    const Purpose purpose = parameters[i].purpose;
    const bool is_fixed = purpose == Purpose::block || purpose == Purpose::plain_struct;
    if (parameters[i].is_input()) {
      inputs.emplace_back(is_fixed ? -1 : program_->reach(function, {i}).total().weight(), i);
    }
  }
  std::ranges::sort(inputs);
  for (const auto& [weight, slot] : inputs) {
    write_input(function, slot, slot == inputs.back().second, arguments);
  }
}

void ArgumentWriter::write_output(const Function& function, int slot, Words& arguments) {
  const Parameter& parameter = lifecycles_->parameters(function)[slot];
  const Type& type = function.slots(slot).type();
  const Type& extent = function.slots(parameter.partner).type();
  const std::string unit = size_of_element(type);
  const std::string limit = length_limit(extent);
  Words capacities = {extent.bytes() == 1 ? limit : unit.empty() ? "4096" : "256"};
  // Only a test in the function itself shows that it does more with null than refuse it.
  const bool omits = parameter.may_be_null() && !has(kNoNulls) &&
                     (function.slots(slot).traits() & facts::TESTED) != 0;
  if (!has(kOneValue)) append(capacities, Words{"16", "4", "2", "1"});
  if (!has(kOneValue) && omits) capacities.emplace_back("0");
  const std::string count = code_.name(function.slots(parameter.partner).name());
  const std::string capacity = code_.choice(capacities);
  code_.line("size_t {} = {};", count, capacity);
  const std::string memory = fmt::format("calloc({}, {})", count, unit.empty() ? "1" : unit);
  arguments[slot] = heap_variable(type, function.slots(slot).name(),
                                  omits ? fmt::format("({} ? {} : NULL)", count, memory) : memory,
                                  parameter.has(facts::FREED));
  arguments[parameter.partner] = extent_argument(extent, arguments[slot], count);
}

std::string ArgumentWriter::label_argument(const Type& type, const std::string& hint,
                                           const Parameter& parameter) {
  std::string label = "fuzz_copy(\"a\", 1, 1)";
  // Null may ask for the default, as of an encoding, or it may be refused. So both are tried.
  if (parameter.may_be_null() && !has(kNoNulls) && !has(kOneValue)) {
    label = fmt::format("({} ? NULL : {})", code_.choice({"0", "1"}), label);
  }
  return heap_variable(type, hint, label, parameter.has(facts::FREED));
}

std::string ArgumentWriter::scratch_argument(const Type& type, const std::string& hint) {
  const std::string element = type.element().spelling();
  if (type.count() > 0 && !has(kRoomy)) {
    return heap_variable(type, hint, fmt::format("calloc({}, sizeof({}))", type.count(), element),
                         false);
  }
  std::string name = code_.name(hint, kGuessPrefix);
  code_.line("static {0} {1}[{2} / sizeof({0})];", element, name, kScratchBytes);
  code_.line("{}[0] = ({})0;", name, element);
  return name;
}

std::string ArgumentWriter::sink_argument(const Type& type, const std::string& hint) {
  std::string name = code_.name(hint);
  if (type.kind() == Type::REFERENCE) {
    code_.include("<sstream>");
    code_.line("std::ostringstream {};", name);
  } else {
    code_.line("static FILE *{};", name);
    code_.line("if (!{0}) {0} = fopen(\"/dev/null\", \"w\");", name);
  }
  return name;
}

std::string ArgumentWriter::extent_argument(const Type& type, const std::string& array,
                                            const std::string& count) {
  const bool is_indirect = type.kind() == Type::POINTER || type.kind() == Type::REFERENCE;
  if (is_indirect && type.element().kind() != Type::INTEGER) {
    return type.element().kind() == Type::VOID ? fmt::format("(char *){} + {}", array, count)
                                               : fmt::format("{} + {}", array, count);
  }
  if (!is_indirect) return fmt::format("({}){}", type.spelling(), count);
  const std::string length = code_.name("length");
  code_.line("{} {} = {};", type.element().spelling(), length, count);
  return (type.kind() == Type::POINTER ? "&" : "") + length;
}

std::string ArgumentWriter::size_of_element(const Type& pointer) {
  const Type& element = pointer.element();
  return element.kind() == Type::VOID || is_byte(element)
             ? ""
             : fmt::format("sizeof({})", element.spelling());
}

void ArgumentWriter::write_buffer(const Function& function, int slot, const InputPiece& piece,
                                  Words& arguments) {
  const Parameter& parameter = lifecycles_->parameters(function)[slot];
  const Type& type = function.slots(slot).type();
  const Type& extent = function.slots(parameter.partner).type();
  const std::string unit = size_of_element(type);
  const std::string count = code_.name(function.slots(parameter.partner).name());
  code_.line("size_t {} = {}{};", count, piece.size, unit.empty() ? "" : " / " + unit);
  if (const std::string limit = length_limit(extent); !limit.empty()) {
    code_.line("if ({0} > {1}) {0} = {1};", count, limit);
  }
  // A function may measure a string only when it is given no length, as with -1.
  const bool is_terminated = has(kTerminated) || parameter.has(facts::TERMINATED);
  arguments[slot] =
      heap_variable(type, function.slots(slot).name(),
                    fmt::format("fuzz_copy({}, {}{}, {})", piece.data, count,
                                unit.empty() ? "" : " * " + unit, is_terminated ? 1 : 0),
                    parameter.has(facts::FREED));
  arguments[parameter.partner] = extent_argument(extent, arguments[slot], count);
}

std::string ArgumentWriter::container_argument(const Type& type, const std::string& hint,
                                               const InputPiece& piece) {
  const Type& value = type.kind() == Type::REFERENCE ? type.element() : type;
  const std::string element = fmt::format("const {} *", value.element().spelling());
  const std::string name = code_.name(hint);
  if (value.kind() == Type::VIEW) {
    const std::string copy = code_.name("bytes");
    code_.line("void *{} = fuzz_copy({}, {}, {});", copy, piece.data, piece.size,
               has(kTerminated) ? 1 : 0);
    code_.defer(fmt::format("free({});", copy));
    code_.line("{} {}(({}){}, {});", value.spelling(), name, element, copy, piece.size);
  } else {
    code_.line("{0} {1}(({2}){3}, ({2}){3} + {4});", value.spelling(), name, element, piece.data,
               piece.size);
  }
  return as_argument(type, {"&" + name});
}

std::string ArgumentWriter::stream_argument(const Type& type, const std::string& hint,
                                            const InputPiece& piece) {
  std::string name = code_.name(hint);
  if (type.kind() == Type::REFERENCE) {
    code_.include("<sstream>");
    code_.line("std::istringstream {}(std::string((const char *){}, {}));", name, piece.data,
               piece.size);
    return name;
  }
  code_.line("FILE *{} = fmemopen((void *){}, {}, \"r\");", name, piece.data, piece.size);
  code_.open(fmt::format("if ({})", name));
  if (!has(kNoCleanUp)) code_.defer(fmt::format("fclose({});", name));
  return name;
}

void ArgumentWriter::write_input(const Function& function, int slot, bool is_last,
                                 Words& arguments) {
  const Parameter& parameter = lifecycles_->parameters(function)[slot];
  const Type& type = function.slots(slot).type();
  const std::string& hint = function.slots(slot).name();
  if (parameter.purpose == Purpose::block) {
    const std::string bytes =
        fmt::format("{} * sizeof({})", type.count(), type.element().spelling());
    arguments[slot] = heap_variable(type, hint, fmt::format("malloc({})", bytes), false);
    return code_.line("fuzz_take((void *){}, {}, &data, &size);", arguments[slot], bytes);
  }
  if (parameter.purpose == Purpose::plain_struct) {
    const HeldObject object = declare_object(*record_in(type), hint);
    fill_from_input(code_, *program_, *object.record, pointee_text(object.pointer));
    arguments[slot] = as_argument(type, object);
    return;
  }
  const InputPiece piece = take_piece(code_, is_last);
  if (parameter.purpose == Purpose::buffer) {
    write_buffer(function, slot, piece, arguments);
  } else if (parameter.purpose == Purpose::string) {
    arguments[slot] =
        heap_variable(type, hint, fmt::format("fuzz_copy({}, {}, 1)", piece.data, piece.size),
                      parameter.has(facts::FREED));
  } else if (parameter.purpose == Purpose::container) {
    arguments[slot] = container_argument(type, hint, piece);
  } else if (parameter.purpose == Purpose::stream) {
    arguments[slot] = stream_argument(type, hint, piece);
  } else {
    const std::string path = code_.name(hint);
    code_.line("char {0}[] = \"/tmp/{0}\";", path);
    code_.line("fuzz_file({}, {}, {});", path, piece.data, piece.size);
    arguments[slot] = type.kind() == Type::POINTER ? path : fmt::format("std::string({})", path);
  }
}

}  // namespace reprise::source
