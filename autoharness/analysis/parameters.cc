#include "autoharness/analysis/parameters.h"

#include <algorithm>

#include "autoharness/tree.h"

namespace reprise::source {
namespace {

using facts::Type;

bool names_output(std::string_view name) {
  return has_word(name, {"out", "output", "outbuf", "dst", "dest", "destination", "result", "to"});
}

bool names_no_length(std::string_view name) {
  return has_word(name, {"flag",  "flags", "mode",     "options", "opts",  "type", "kind", "offset",
                         "off",   "pos",   "position", "start",   "index", "idx",  "seed", "depth",
                         "level", "width", "height",   "stride",  "base",  "line", "hash", "crc"});
}

/// Whether any bytes make a valid value, or a harness can at least fill each field.
bool is_plain(const Program& program, const Type& type, bool allows_pointers, int depth = 0) {
  constexpr int kDeepestStruct = 4;
  if (is_scalar(type)) return true;
  if (type.kind() == Type::ARRAY) {
    return type.count() > 0 && is_plain(program, type.element(), false, depth + 1);
  }
  const facts::Definition* definition = program.definition(type);
  if (type.kind() != Type::RECORD || definition == nullptr || definition->is_class() ||
      definition->fields().empty() || !is_header(definition->file()) || depth > kDeepestStruct) {
    return false;
  }
  for (int i = 0; i < definition->fields_size(); ++i) {
    const Type& field = definition->fields(i).type();
    const bool is_text =
        field.kind() == Type::POINTER && allows_pointers && !definition->is_union() &&
        is_byte(field.element()) &&
        (length_field(*definition, i) >= 0 || field.element().kind() == Type::CHAR);
    if (!is_text && !is_plain(program, field, false, depth + 1)) return false;
  }
  return true;
}

class Classifier {
 public:
  Classifier(const Program& program, const facts::Function& function)
      : program_(program),
        function_(function),
        count_(static_cast<int>(function.parameter_count())),
        parameters_(count_ + (function.kind() == facts::Function::METHOD ? 1 : 0)) {
    for (size_t i = 0; i < parameters_.size(); ++i) {
      parameters_[i].traits = program.traits(function, static_cast<int>(i));
    }
  }

  std::vector<Parameter> run() && {
    for (int i = 0; i < count_; ++i) {
      if (may_be_array(i) && !pair(i, i + 1, true)) pair_with_end(i);
    }
    for (int i = 0; i < count_; ++i) {
      const Type& element = type(i).element();
      if (may_be_array(i) && (is_byte(element) || element.kind() == Type::VOID)) pair_by_name(i);
    }
    for (int i = 0; i < static_cast<int>(parameters_.size()); ++i) {
      if (parameters_[i].purpose == Purpose::unknown) parameters_[i].purpose = purpose_of(i);
    }
    settle_doubts();
    return std::move(parameters_);
  }

 private:
  const Type& type(int i) const { return function_.slots(i).type(); }
  const std::string& name(int i) const { return function_.slots(i).name(); }

  bool is_free(int i) const { return i >= 0 && i < count_ && parameters_[i].partner < 0; }

  bool may_be_array(int i) const {
    const Type& element = type(i).element();
    if (!is_free(i) || type(i).kind() != Type::POINTER || type(i).count() > 0) return false;
    if (element.kind() == Type::VOID) {
      return !has_word(name(i), {"user", "userdata", "ctx", "context", "opaque", "arg", "cookie"});
    }
    return is_byte(element) || (parameters_[i].has(facts::INDEXED) &&
                                (element.kind() == Type::RECORD || is_scalar(element)));
  }

  bool pair(int array, int extent, bool is_next) {
    if (!is_free(extent) || !is_free(array)) return false;
    const Type& given = type(extent);
    const bool is_indirect = given.kind() == Type::POINTER || given.kind() == Type::REFERENCE;
    const Type& number = is_indirect ? given.element() : given;
    const bool is_text = type(array).element().kind() == Type::CHAR;
    const bool is_named = names_length(name(extent));
    if (is_indirect &&
        (number.kind() != Type::INTEGER || !is_named || !parameters_[extent].has(facts::READ))) {
      return false;
    }
    const bool is_implied = is_next && number.kind() == Type::INTEGER &&
                            !names_no_length(name(extent)) && (!is_text || number.bytes() == 8);
    if (!is_integer(number) || !(is_named || is_implied)) return false;
    link(array, extent);
    return true;
  }

  void link(int array, int extent) {
    parameters_[array].partner = extent;
    parameters_[extent].partner = array;
    parameters_[extent].purpose = Purpose::extent;
  }

  void pair_with_end(int array) {
    const int next = array + 1;
    if (is_free(next) && type(next).spelling() == type(array).spelling() &&
        has_word(name(next), {"end", "last", "limit", "stop"})) {
      link(array, next);
    }
  }

  /// As in (length, data), and in (data, flags, length).
  void pair_by_name(int array) {
    if (is_free(array - 1) && !may_be_array(array - 1)) pair(array, array - 1, false);
    for (int i = array + 2; i < count_ && is_free(array); ++i) {
      const bool takes_any =
          type(array).element().kind() != Type::CHAR || !parameters_[array].has(facts::TERMINATED);
      if ((takes_any && !names_output(name(i))) || contains(name(i), name(array))) {
        pair(array, i, false);
      }
    }
  }

  bool writes_by_name() const {
    return has_word(function_.short_name(), {"write", "print", "save", "dump", "output", "emit",
                                             "serialize", "store", "format", "export", "fprint"});
  }

  /// For an array that is not const.
  bool is_output(int i) const {
    const Parameter& parameter = parameters_[i];
    if (names_output(name(i))) return true;
    if (has_word(name(i), {"in", "input", "src", "source"})) return false;
    if (parameter.has(facts::READ | facts::WRITTEN)) return !parameter.has(facts::READ);
    return writes_by_name() || !parameter.has(facts::KEPT);
  }

  Purpose purpose_of_text(int i) const {
    const Parameter& parameter = parameters_[i];
    const Type& element = type(i).element();
    if (!element.is_const() && is_output(i)) return Purpose::scratch;
    if (parameter.has(facts::FORMAT)) return Purpose::unknown;
    if (parameter.has(facts::OPENED) || has_word(name(i), {"filename", "filepath", "fname"})) {
      return writes_by_name() ? Purpose::unknown : Purpose::path;
    }
    if (element.kind() == Type::CHAR || parameter.has(facts::TERMINATED) ||
        has_word(name(i), {"str", "string", "text"})) {
      return Purpose::string;
    }
    return parameter.may_be_null() ? Purpose::null : Purpose::unknown;
  }

  Purpose purpose_of_pointer(int i) const {
    const Parameter& parameter = parameters_[i];
    const Type& element = type(i).element();
    if (parameter.partner >= 0) {
      const bool holds_input = element.kind() == Type::VOID ||
                               (is_plain(program_, element, false) &&
                                element.kind() != Type::BOOL && element.kind() != Type::ENUM);
      if (element.is_const()) return holds_input ? Purpose::buffer : Purpose::unknown;
      return is_output(i) || !holds_input || element.kind() == Type::RECORD ? Purpose::output
                                                                            : Purpose::buffer;
    }
    if (type(i).count() > 0 && is_scalar(element)) {
      return element.is_const() ? Purpose::block : Purpose::scratch;
    }
    switch (element.kind()) {
      case Type::VOID:
        return parameter.has(facts::INDEXED) ? Purpose::unknown : Purpose::null;
      case Type::CHAR:
      case Type::BYTE:
        return purpose_of_text(i);
      case Type::FUNCTION:
        return Purpose::callback;
      case Type::C_FILE:
        return writes_by_name() || names_output(name(i)) ? Purpose::sink : Purpose::stream;
      case Type::RECORD:
        return Purpose::object;
      default:
        if (element.is_const()) return parameter.may_be_null() ? Purpose::null : Purpose::unknown;
        if (is_scalar(element) && parameter.has(facts::INDEXED)) return Purpose::scratch;
        return can_be_result(element) && !parameter.has(facts::INDEXED) ? Purpose::result
                                                                        : Purpose::unknown;
    }
  }

  static bool can_be_result(const Type& type) {
    return is_scalar(type) || type.kind() == Type::POINTER || type.kind() == Type::STRING ||
           type.kind() == Type::CONTAINER || type.kind() == Type::VIEW;
  }

  Purpose purpose_of(int i) const {
    if (type(i).kind() == Type::POINTER) return purpose_of_pointer(i);
    const bool is_reference = type(i).kind() == Type::REFERENCE;
    const Type& value = is_reference ? type(i).element() : type(i);
    if (is_reference && !value.is_const() && !type(i).is_rvalue() && can_be_result(value)) {
      return Purpose::result;
    }
    switch (value.kind()) {
      case Type::STRING:
        if (!parameters_[i].has(facts::OPENED)) return Purpose::container;
        return writes_by_name() ? Purpose::unknown : Purpose::path;
      case Type::CONTAINER:
        return Purpose::container;
      case Type::VIEW:
        return value.element().is_const() || contains(value.spelling(), "string_view")
                   ? Purpose::container
                   : Purpose::unknown;
      case Type::IN_STREAM:
        return Purpose::stream;
      case Type::OUT_STREAM:
        return Purpose::sink;
      case Type::RECORD:
        return Purpose::object;
      default:
        return is_scalar(value) && !has_word(name(i), {"fd", "socket", "sock"}) ? Purpose::scalar
                                                                                : Purpose::unknown;
    }
  }

  void settle_doubts() {
    const auto is_writable = [&](int i) {
      return type(i).kind() == Type::POINTER && !type(i).element().is_const() &&
             type(i).element().kind() != Type::C_FILE;
    };
    bool has_sure_input = false;
    for (int i = 0; i < count_; ++i) has_sure_input |= parameters_[i].is_input() && !is_writable(i);
    // Beside a sure input, an array that is both read and written is for output.
    for (int i = 0; i < count_ && has_sure_input; ++i) {
      Purpose& purpose = parameters_[i].purpose;
      if (is_writable(i) && purpose == Purpose::buffer) purpose = Purpose::output;
      if (is_writable(i) && purpose == Purpose::string) purpose = Purpose::scratch;
    }
    if (std::ranges::any_of(parameters_, &Parameter::is_input)) return;
    for (int i = 0; i < count_; ++i) {
      const Type* record = record_in(type(i));
      if (parameters_[i].purpose == Purpose::object && record != nullptr &&
          (record->is_const() || record == &type(i)) && is_plain(program_, *record, true)) {
        parameters_[i].purpose = Purpose::plain_struct;
      }
    }
  }

  const Program& program_;
  const facts::Function& function_;
  const int count_;
  std::vector<Parameter> parameters_;
};

}  // namespace

std::vector<Parameter> classify_parameters(const Program& program,
                                           const facts::Function& function) {
  return Classifier(program, function).run();
}

const Type* record_in(const Type& type) {
  const bool is_indirect = type.kind() == Type::POINTER || type.kind() == Type::REFERENCE;
  const Type& inner = is_indirect ? type.element() : type;
  return inner.kind() == Type::RECORD ? &inner : nullptr;
}

bool is_byte(const Type& type) { return type.kind() == Type::CHAR || type.kind() == Type::BYTE; }

bool is_integer(const Type& type) {
  return type.kind() == Type::INTEGER || type.kind() == Type::BYTE;
}

bool is_scalar(const Type& type) { return type.kind() >= Type::BOOL && type.kind() <= Type::ENUM; }

bool names_length(std::string_view name) {
  const auto is_length = [](const std::string& word) {
    return word.ends_with("len") || word.ends_with("size") || word.ends_with("length") ||
           is_any_of(word, {"n", "l", "sz", "count", "cnt", "num", "bytes", "nbytes", "nmemb",
                            "cap", "capacity", "max", "avail"});
  };
  return std::ranges::any_of(name_words(name), is_length) && !names_no_length(name);
}

int length_field(const facts::Definition& definition, int field) {
  const auto is_array = [&](int i) {
    const Type::Kind kind = i >= 0 ? definition.fields(i).type().kind() : Type::OTHER;
    return kind == Type::POINTER || kind == Type::ARRAY;
  };
  const auto is_length = [&](int i) {
    return i >= 0 && i < definition.fields_size() && is_integer(definition.fields(i).type()) &&
           names_length(definition.fields(i).name());
  };
  if (!is_array(field)) return -1;
  for (int i = 0; i < definition.fields_size(); ++i) {
    if (is_length(i) && contains(definition.fields(i).name(), definition.fields(field).name())) {
      return i;
    }
  }
  if (is_length(field + 1)) return field + 1;
  return is_length(field - 1) ? field - 1 : -1;
}

}  // namespace reprise::source
