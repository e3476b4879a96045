#include "autoharness/harness/writer.h"

#include <algorithm>

#include "autoharness/harness/arguments.h"
#include "autoharness/tree.h"

namespace reprise::source {
namespace {

using facts::Function;
using facts::Type;

constexpr size_t kDeepestCreation = 3;

struct Obstacle {
  std::string reason;
};

enum class CallRole { entry, creator, consumer };

struct WrittenCall {
  std::string result;  ///< A variable; empty for void.
  /// A condition; empty if it is not known how the function reports failure.
  std::string success;
  /// Objects that exist only if the call succeeds.
  std::vector<HeldObject> made;
  /// By slot: objects that were prepared for the call.
  std::map<int, HeldObject> prepared;
};

class HarnessWriter : ArgumentWriter {
 public:
  HarnessWriter(const Lifecycles& lifecycles, const Function& entry, unsigned cautions)
      : ArgumentWriter(lifecycles, cautions, lifecycles.program().unit_of(entry).is_cxx()),
        entry_(&entry) {}

  std::string run() && {
    if (has(kUnitIncludes)) {
      for (const std::string& header : program_->unit_of(*entry_).includes()) code_.include(header);
    }
    const std::vector<Parameter>& parameters = lifecycles_->parameters(*entry_);
    if (std::ranges::none_of(parameters, &Parameter::is_input)) {
      throw Obstacle{"it takes no buffer, string, stream or plain struct"};
    }
    const WrittenCall call = write_call(*entry_, CallRole::entry, -1, {});
    std::vector<HeldObject> subjects = adopt_products(*entry_, call);
    // After a failure, only an object of a class can be counted on to be whole.
    const bool can_go_on =
        !call.success.empty() || call.result.empty() || entry_->kind() == Function::METHOD;
    for (const auto& [slot, object] : call.prepared) {
      if (subjects.empty() && can_go_on && holds_input(slot)) subjects.push_back(object);
    }
    if (!subjects.empty() && !has(kNoConsumers)) write_consumers(subjects[0]);
    return code_.finish(entry_->name(), has(kNotEmpty));
  }

 private:
  /// Whether the entry's input may end up in one of its objects.
  bool holds_input(int slot) const {
    const Type* record = record_in(entry_->slots(slot).type());
    return record != nullptr && !record->is_const() &&
           entry_->slots(slot).type().kind() != Type::RECORD;
  }

  void include_for(const Function& function) {
    const facts::Unit& unit = program_->unit_of(function);
    if (unit.is_cxx() && !code_.is_cxx()) throw Obstacle{"it needs a C++ function from C"};
    const bool is_in_unit = unit.role() == facts::Unit::HEADER || function.header().empty();
    code_.include(is_in_unit ? unit.file() : function.header());
  }

  /// Runs `write`, and takes back what it wrote if it meets an obstacle.
  template <typename Write>
  bool attempt(const Write& write) {
    const HarnessWriter before = *this;
    try {
      write();
      return true;
    } catch (const Obstacle&) {
      *this = before;
      return false;
    }
  }

  void defer_destruction(const HeldObject& object) {
    const ObjectFunction destroyer = lifecycles_->destroyer(*object.record, object.is_on_heap);
    const facts::Definition* definition = program_->definition(*object.record);
    if (has(kNoCleanUp) || !destroyer || (definition != nullptr && definition->is_class())) return;
    const Type& type = destroyer.function->slots(0).type();
    const bool takes_address =
        lifecycles_->parameters(*destroyer.function)[0].purpose == Purpose::result;
    include_for(*destroyer.function);
    code_.defer(fmt::format("{}({});", destroyer.function->name(),
                            takes_address && type.kind() == Type::POINTER ? "&" + object.pointer
                            : takes_address || type.kind() == Type::POINTER
                                ? object.pointer
                                : pointee_text(object.pointer)));
  }

  /// Enters a block where what a call made exists, and sees to its destruction.
  std::vector<HeldObject> adopt_products(const Function& function, const WrittenCall& call) {
    if (!call.success.empty() && (!call.made.empty() || !call.prepared.empty())) {
      code_.open(fmt::format("if ({})", call.success));
    }
    std::vector<HeldObject> objects;
    for (const HeldObject& object : call.made) {
      if (object.is_on_heap) {
        if (call.success != object.pointer) code_.open(fmt::format("if ({})", object.pointer));
      } else if (call.success.empty() && !call.result.empty() &&
                 object.pointer != "&" + call.result) {
        continue;
      }
      // What a function finds in an object, or adds to it, belongs to that object.
      const bool is_owned = !object.record->is_const() &&
                            (call.prepared.empty() || !object.is_on_heap) &&
                            (names_creation(function) || names_parsing(function));
      if (is_owned) defer_destruction(object);
      objects.push_back(object);
    }
    return objects;
  }

  void write_consumers(const HeldObject& subject) {
    const std::vector<ObjectFunction> consumers = lifecycles_->consumers(*subject.record, *entry_);
    Words numbers;
    for (size_t i = 0; i < consumers.size(); ++i) numbers.push_back(std::to_string(i));
    if (consumers.empty()) return;
    const std::string chosen = code_.choice(numbers);
    for (size_t i = 0; i < consumers.size(); ++i) {
      const Function& function = *consumers[i].function;
      const Type* wanted = record_in(function.slots(consumers[i].slot).type());
      if (subject.record->is_const() && !wanted->is_const()) continue;
      attempt([&] {
        const size_t mark = code_.mark();
        if (consumers.size() > 1) code_.open(fmt::format("if ({} == {})", chosen, i));
        const bool repeats = has_word(function.short_name(), {"next", "scan", "step"}) &&
                             !program_->success_test(function).starts_with(">");
        if (repeats) code_.open("for (size_t fuzz_step = 0; fuzz_step <= fuzz_size; ++fuzz_step)");
        const WrittenCall call =
            write_call(function, CallRole::consumer, consumers[i].slot, subject);
        if (repeats)
          code_.line("if (!({})) fuzz_step = fuzz_size;",
                     call.success.empty() ? "0" : call.success);
        adopt_products(function, call);
        code_.unwind(mark);
      });
    }
  }

  bool can_hold(const Type& record) const {
    const facts::Definition* definition = program_->definition(record);
    if (definition == nullptr) return record.spelling().starts_with("std::");
    return !definition->is_unusable() && definition->has_default_constructor() &&
           (!is_source(definition->file()) || entry_->header().empty());
  }

  /// Whether it points to something that only the library can make, so that zeros will not do.
  bool has_hidden_state(const Type& record) const {
    const facts::Definition* definition = program_->definition(record);
    return definition != nullptr &&
           std::ranges::any_of(definition->fields(), [&](const facts::Field& field) {
             return field.type().kind() == Type::POINTER && record_in(field.type()) != nullptr &&
                    has_word(field.name(), {"state", "internal", "impl", "priv", "private"});
           });
  }

  /// Gives each callback in a struct of settings something to call.
  void fill_callbacks(const HeldObject& object) {
    const facts::Definition* definition = program_->definition(*object.record);
    if (definition == nullptr || definition->is_union()) return;
    for (const facts::Field& field : definition->fields()) {
      if (field.type().element().kind() != Type::FUNCTION) continue;
      const std::string stub = define_stub(code_, field.type().element(), false);
      if (!stub.empty())
        code_.line("{}.{} = {};", pointee_text(object.pointer), field.name(), stub);
    }
  }

  std::optional<HeldObject> create_object(const Type& record) {
    if (std::ranges::count(creating_, record.key()) > 0 || creating_.size() >= kDeepestCreation) {
      return std::nullopt;
    }
    std::optional<HeldObject> object;
    creating_.push_back(record.key());
    for (const ObjectFunction& creator : lifecycles_->creators(record)) {
      if (creator.function == entry_ || object) continue;
      attempt([&] {
        const WrittenCall call = write_call(*creator.function, CallRole::creator, -1, {});
        for (const HeldObject& made : adopt_products(*creator.function, call)) {
          if (made.record->key() == record.key()) object = made;
        }
        if (!object) throw Obstacle{};
      });
    }
    creating_.pop_back();
    return object;
  }

  /// Makes an object as its library means it to be made.
  std::optional<HeldObject> prepare_object(const Type& record, const std::string& hint) {
    const facts::Definition* definition = program_->definition(record);
    if (can_hold(record) && (definition == nullptr || definition->is_class())) {
      return declare_object(record, hint);
    }
    const ObjectFunction initialiser = lifecycles_->initialiser(record);
    const bool is_preferred =
        initialiser && can_hold(record) &&
        (!program_->is_internal(*initialiser.function) || program_->is_internal(*entry_));
    if (!is_preferred) return create_object(record);
    HeldObject object = declare_object(record, hint);
    const WrittenCall call = write_call(*initialiser.function, CallRole::creator, 0, object);
    if (!call.success.empty()) code_.open(fmt::format("if ({})", call.success));
    if (record.is_const()) fill_callbacks(object);
    defer_destruction(object);
    return object;
  }

  std::string object_argument(const Function& function, int slot, CallRole role,
                              WrittenCall& call) {
    const Parameter& parameter = lifecycles_->parameters(function)[slot];
    const Type& type = function.slots(slot).type();
    const Type& record = *record_in(type);
    const std::string& hint = function.slots(slot).name();
    const Type* result = record_in(function.result());
    const bool is_optional = type.kind() == Type::POINTER && parameter.may_be_null();
    // Such as the parent for a new node, or a set of hooks.
    if (is_optional &&
        (role == CallRole::creator || (result != nullptr && result->key() == record.key()))) {
      return typed_null(type);
    }
    const facts::Definition* definition = program_->definition(record);
    const bool is_method = slot == static_cast<int>(function.parameter_count());
    const bool is_filled = !record.is_const() && type.kind() != Type::RECORD && !is_method &&
                           can_hold(record) && (definition == nullptr || !definition->is_class());
    const bool is_only_filled =
        is_filled && (parameter.has(facts::CLEARED) || role == CallRole::consumer ||
                      (parameter.has(facts::WRITTEN) && !parameter.has(facts::READ)));
    if (!is_only_filled || lifecycles_->initialiser(record)) {
      const bool is_cleared = is_only_filled && role == CallRole::consumer;
      if (const auto object = is_cleared ? std::nullopt : prepare_object(record, hint)) {
        // The function frees it, or may put it into another object that will.
        if (parameter.has(facts::FREED) || (parameter.has(facts::KEPT) && !call.prepared.empty())) {
          code_.cancel(object->pointer);
          return as_argument(type, *object);
        }
        call.prepared[slot] = *object;
        return as_argument(type, *object);
      }
    }
    if (!can_hold(record) || (!is_only_filled && has_hidden_state(record))) {
      if (is_optional && !can_hold(record)) return typed_null(type);
      throw Obstacle{fmt::format("there is no known way to make a {}", record.spelling())};
    }
    const HeldObject object = declare_object(record, hint);
    if (is_filled) {
      call.made.push_back(object);
    } else {
      fill_callbacks(object);
      vary_settings(object);
    }
    return as_argument(type, object);
  }

  /// Sets the fields of a struct of options that has no function to do so.
  void vary_settings(const HeldObject& object) {
    const facts::Definition* definition = program_->definition(*object.record);
    if (definition == nullptr || definition->is_union()) return;
    for (const facts::Field& field : definition->fields()) {
      const Type& type = field.type();
      if (!is_scalar(type) || type.is_const() || field.name().empty()) continue;
      const bool is_limit = has_word(field.name(), {"max", "limit"});
      const bool is_choice = type.kind() == Type::ENUM || type.kind() == Type::BOOL;
      if (!is_choice && !is_limit && !has(kNonZero)) continue;
      code_.line("{}.{} = {};", pointee_text(object.pointer), field.name(),
                 scalar(type, scalar_values(*program_, type, field.name(), 0, {})));
    }
  }

  std::string result_argument(const Type& type, const std::string& hint, WrittenCall& call) {
    const Type& value = type.element();
    if (has(kRoomy) && type.kind() == Type::POINTER && is_scalar(value)) {
      return scratch_argument(type, hint);
    }
    const std::string name = code_.name(hint, kGuessPrefix);
    code_.declare(value, name);
    if (const Type* record = record_in(value)) call.made.push_back({name, record, true});
    return (type.kind() == Type::POINTER ? "&" : "") + name;
  }

  std::string other_argument(const Function& function, int slot, CallRole role, WrittenCall& call) {
    const Parameter& parameter = lifecycles_->parameters(function)[slot];
    const Type& type = function.slots(slot).type();
    const std::string& name = function.slots(slot).name();
    switch (parameter.purpose) {
      case Purpose::scalar: {
        const Type& value = type.kind() == Type::REFERENCE ? type.element() : type;
        return scalar(value, scalar_values(*program_, value, name, parameter.traits,
                                           program_->constants(function, slot)));
      }
      case Purpose::object:
        return object_argument(function, slot, role, call);
      case Purpose::result:
        return result_argument(type, name, call);
      case Purpose::scratch:
        return scratch_argument(type, name);
      case Purpose::sink:
        return sink_argument(type, name);
      case Purpose::null:
        return typed_null(type);
      case Purpose::callback:
        if (std::string stub = define_stub(code_, type.element(), true); !stub.empty()) return stub;
        break;
      // A name or a label, for a function that makes an object.
      case Purpose::string:
        if (role == CallRole::creator && !names_parsing(function)) {
          return label_argument(type, name, parameter);
        }
        throw Obstacle{};
      default:
        if (parameter.is_input()) throw Obstacle{};
    }
    if (type.kind() == Type::POINTER &&
        (parameter.may_be_null() || parameter.purpose == Purpose::callback)) {
      return typed_null(type);
    }
    throw Obstacle{fmt::format("there is no known way to make `{}`, a {}", name, type.spelling())};
  }

  /// How many parameters get an argument: those with defaults keep them, unless input goes there or
  /// they are a choice.
  int argument_count(const Function& function, CallRole role, int subject_slot) const {
    const std::vector<Parameter>& parameters = lifecycles_->parameters(function);
    int count = static_cast<int>(function.parameter_count());
    for (; count > 0 && function.slots(count - 1).has_default(); --count) {
      const Parameter& last = parameters[count - 1];
      const Type::Kind kind = function.slots(count - 1).type().kind();
      const bool is_only_input =
          last.is_input() && std::none_of(parameters.begin(), parameters.begin() + count - 1,
                                          std::mem_fn(&Parameter::is_input));
      const bool is_choice =
          (kind == Type::BOOL || kind == Type::ENUM) && !has(kOneValue) &&
          std::none_of(function.slots().begin(), function.slots().begin() + count - 1,
                       [](const facts::Slot& slot) {
                         return slot.has_default() && slot.type().kind() != Type::BOOL;
                       });
      if (count - 1 == subject_slot || last.partner >= 0 ||
          (role == CallRole::entry && (is_only_input || is_choice))) {
        break;
      }
    }
    return count;
  }

  WrittenCall write_call(const Function& function, CallRole role, int subject_slot,
                         const HeldObject& subject) {
    include_for(function);
    const std::vector<Parameter>& parameters = lifecycles_->parameters(function);
    const int count = argument_count(function, role, subject_slot);
    WrittenCall call;
    Words arguments(parameters.size());
    // The input outlives the objects, which may keep pointers to it.
    if (role == CallRole::entry) write_inputs(function, count, arguments);
    for (int i = 0; i < static_cast<int>(parameters.size()); ++i) {
      const bool is_omitted = i >= count && i < static_cast<int>(function.parameter_count());
      if (is_omitted || !arguments[i].empty() || parameters[i].purpose == Purpose::extent) continue;
      if (i == subject_slot) {
        arguments[i] = as_argument(function.slots(i).type(), subject);
        if (role == CallRole::consumer && !names_creation(function)) call.prepared[i] = subject;
      } else if (parameters[i].purpose == Purpose::output) {
        write_output(function, i, arguments);
      } else {
        arguments[i] = other_argument(function, i, role, call);
      }
    }
    const std::string callee = function.kind() == Function::METHOD
                                   ? arguments.back() + "." + function.short_name()
                                   : function.name();
    arguments.resize(count);
    write_statement(function, callee, join(arguments, ", "), call);
    return call;
  }

  void write_statement(const Function& function, const std::string& callee,
                       const std::string& arguments, WrittenCall& call) {
    if (function.kind() == Function::CONSTRUCTOR) {
      const Type& record =
          function.slots(static_cast<int>(function.parameter_count())).type().element();
      const facts::Definition* definition = program_->definition(record);
      if (definition == nullptr || definition->is_unusable()) {
        throw Obstacle{fmt::format("a {} cannot be made on its own", record.spelling())};
      }
      const std::string name = code_.name("object");
      code_.line("{} {}{{{}}};", record.spelling(), name, arguments);
      return call.made.push_back({"&" + name, &record});
    }
    const Type& result = function.result();
    if (result.kind() == Type::VOID) return code_.line("{}({});", callee, arguments);
    call.result = code_.name("result");
    code_.line("{} {} = {}({});", code_.is_cxx() ? "auto &&" : type_text(result), call.result,
               callee, arguments);
    code_.line("fuzz_keep(&{});", call.result);
    if (const std::string test = program_->success_test(function); !test.empty()) {
      call.success = fmt::format("(long long){} {}", call.result, test);
    }
    const Type* record = record_in(result);
    if (record == nullptr) return;
    const bool is_smart =
        contains(record->spelling(), "_ptr<") || contains(record->spelling(), "optional<");
    if (is_smart && record->element().kind() == Type::RECORD) {
      call.success = call.result;
      call.made.insert(call.made.begin(), {"(&*" + call.result + ")", &record->element()});
    } else if (result.kind() == Type::POINTER) {
      call.success = call.result;
      call.made.insert(call.made.begin(), {call.result, record, true});
    } else if (call.prepared.empty()) {
      call.made.insert(call.made.begin(), {"&" + call.result, record});
    }
  }

  const Function* entry_;
  Words creating_;
};

}  // namespace

std::string describe_cautions(unsigned cautions) {
  const std::pair<Caution, const char*> phrases[] = {
      {kTerminated, "ends its buffers with a NUL"},
      {kNoNulls, "leaves out no output"},
      {kNoConsumers, "does nothing with the result"},
      {kNoCleanUp, "frees nothing"},
      {kOneValue, "keeps each number at one value"},
      {kNonZero, "passes no zero"},
      {kRoomy, "leaves room for many results"},
      {kNotEmpty, "skips the empty input"},
      {kUnitIncludes, "includes what the function's own file does"}};
  Words words;
  for (const auto& [caution, phrase] : phrases) {
    if ((cautions & caution) != 0) words.emplace_back(phrase);
  }
  return join(words, " and ");
}

Draft write_harness(const Lifecycles& lifecycles, const Function& function, unsigned cautions) {
  try {
    return {.text = HarnessWriter(lifecycles, function, cautions).run()};
  } catch (const Obstacle& obstacle) {
    return {.obstacle = obstacle.reason.empty() ? "its arguments cannot be made" : obstacle.reason};
  }
}

}  // namespace reprise::source
