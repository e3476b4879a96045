#include "autoharness/analysis/lifecycle.h"

#include <algorithm>

#include "autoharness/sort_by.h"

namespace reprise::source {
namespace {

constexpr size_t kMostConsumers = 3;
constexpr double kLeastConsumerWeight = 4;

bool names_initialisation(const facts::Function& function) {
  return has_word(function.short_name(), {"init", "initialize", "initialise", "setup", "default",
                                          "defaults", "construct"});
}

bool names_use(const facts::Function& function) {
  return names_parsing(function) ||
         has_word(function.short_name(),
                  {"next",   "run",   "step",      "finish",    "final",     "finalize", "print",
                   "dump",   "write", "serialize", "serialise", "stringify", "encode",   "render",
                   "format", "save",  "duplicate", "clone",     "dup",       "validate", "verify",
                   "check",  "walk",  "to",        "str",       "summary",   "describe"});
}

/// Words in a function's name that are not in its type's: "json_new_array" has two for "json".
size_t foreign_words(const ObjectFunction& candidate, const facts::Type& record) {
  const Words own = name_words(record.spelling());
  return std::ranges::count_if(
      name_words(candidate.function->short_name()),
      [&](const std::string& word) { return std::ranges::find(own, word) == own.end(); });
}

}  // namespace

bool names_creation(const facts::Function& function) {
  return names_initialisation(function) ||
         has_word(function.short_name(), {"create", "new", "alloc", "allocate", "make", "open",
                                          "duplicate", "clone", "dup"});
}

bool names_destruction(const facts::Function& function) {
  return has_word(function.short_name(),
                  {"free", "destroy", "delete", "del", "close", "release", "cleanup", "fini",
                   "deinit", "uninit", "dispose", "unref", "decref", "term", "teardown"});
}

bool names_parsing(const facts::Function& function) {
  return has_word(function.short_name(),
                  {"parse",    "load",    "loads",   "read",       "decode",      "scan",
                   "tokenize", "lex",     "unpack",  "inflate",    "deserialize", "unmarshal",
                   "compile",  "execute", "exec",    "eval",       "process",     "feed",
                   "handle",   "import",  "consume", "decompress", "uncompress",  "unescape"});
}

Lifecycles::Lifecycles(const Program& program) : program_(program) {
  for (const facts::Function& function : program.functions()) {
    if (!program.is_callable(function)) continue;
    const std::vector<Parameter>& parameters = parameters_[function.key()] =
        classify_parameters(program, function);
    const int count = static_cast<int>(function.parameter_count());
    const facts::Type* made = function.kind() == facts::Function::CONSTRUCTOR
                                  ? record_in(function.slots(count).type())
                                  : record_in(function.result());
    if (made != nullptr) givers_.insert({made->key(), {&function, -1}});
    for (int i = 0; i < static_cast<int>(parameters.size()); ++i) {
      const facts::Type& type = function.slots(i).type();
      const bool is_indirect = parameters[i].purpose == Purpose::result;
      const facts::Type* record = record_in(is_indirect ? type.element() : type);
      if (record == nullptr || parameters[i].partner >= 0) continue;
      takers_.insert({record->key(), {&function, i}});
      if (is_indirect) givers_.insert({record->key(), {&function, i}});
    }
  }
}

const std::vector<Parameter>& Lifecycles::parameters(const facts::Function& function) const {
  return parameters_.at(function.key());
}

std::vector<ObjectFunction> Lifecycles::takers(const facts::Type& record) const {
  std::vector<ObjectFunction> found;
  const auto [first, last] = takers_.equal_range(record.key());
  for (auto each = first; each != last; ++each) found.push_back(each->second);
  sort_by(found, [&](const ObjectFunction& each) {
    return std::tuple(program_.is_internal(*each.function), foreign_words(each, record),
                      each.function->parameter_count());
  });
  return found;
}

std::vector<ObjectFunction> Lifecycles::creators(const facts::Type& record) const {
  std::vector<ObjectFunction> found;
  const auto [first, last] = givers_.equal_range(record.key());
  for (auto each = first; each != last; ++each) {
    const facts::Function& function = *each->second.function;
    if (function.kind() == facts::Function::CONSTRUCTOR ||
        (function.result().kind() != facts::Type::REFERENCE &&
         (names_creation(function) || names_parsing(function)))) {
      found.push_back(each->second);
    }
  }
  sort_by(found, [&](const ObjectFunction& each) {
    return std::tuple(program_.is_internal(*each.function),
                      std::ranges::any_of(parameters(*each.function), &Parameter::is_input),
                      foreign_words(each, record), each.function->parameter_count());
  });
  return found;
}

ObjectFunction Lifecycles::initialiser(const facts::Type& record) const {
  for (const ObjectFunction& each : takers(record)) {
    const facts::Function& function = *each.function;
    const facts::Type& type = function.slots(each.slot).type();
    const std::vector<Parameter>& all = parameters(function);
    const bool is_named =
        names_creation(function) || has_word(function.short_name(), {"reset", "begin", "start"});
    if (is_named && each.slot == 0 && function.kind() == facts::Function::PLAIN &&
        all[0].purpose == Purpose::object && type.kind() != facts::Type::RECORD &&
        !type.element().is_const() && record_in(function.result()) == nullptr &&
        std::all_of(all.begin() + 1, all.end(), [](const Parameter& other) {
          return other.purpose != Purpose::object && other.purpose != Purpose::unknown &&
                 !other.is_input();
        })) {
      return each;
    }
  }
  return {};
}

ObjectFunction Lifecycles::destroyer(const facts::Type& record, bool is_on_heap) const {
  ObjectFunction second_best;
  for (const ObjectFunction& each : takers(record)) {
    const std::vector<Parameter>& all = parameters(*each.function);
    if (all.size() != 1 || each.function->kind() != facts::Function::PLAIN ||
        !names_destruction(*each.function)) {
      continue;
    }
    const bool frees_it = all[0].has(facts::FREED) || all[0].purpose == Purpose::result;
    if (frees_it == is_on_heap) return each;
    if (is_on_heap && !second_best) second_best = each;
  }
  return second_best;
}

std::vector<ObjectFunction> Lifecycles::consumers(const facts::Type& record,
                                                  const facts::Function& after) const {
  std::vector<std::pair<double, ObjectFunction>> weighed;
  for (const ObjectFunction& each : takers(record)) {
    const facts::Function& function = *each.function;
    const std::vector<Parameter>& all = parameters(function);
    if (&function == &after || !names_use(function) || names_destruction(function) ||
        names_initialisation(function) || all[each.slot].has(facts::FREED) ||
        has_word(function.short_name(), {"set", "add", "insert", "append", "remove"}) ||
        (program_.is_internal(function) && !program_.is_internal(after))) {
      continue;
    }
    bool needs_more = all[each.slot].purpose == Purpose::result;
    for (int i = 0; i < static_cast<int>(all.size()); ++i) {
      const facts::Type* other = record_in(function.slots(i).type());
      // An object that the function only fills needs no history.
      const bool is_second_object = other != nullptr && all[i].purpose != Purpose::output &&
                                    (other->is_const() || other->key() == record.key() ||
                                     (all[i].has(facts::READ) && !all[i].has(facts::CLEARED)));
      // A parser that is given only a length takes it for bytes that the caller has put in place.
      const bool claims_input = all[i].purpose == Purpose::scalar && names_parsing(function) &&
                                names_length(function.slots(i).name());
      needs_more |= i != each.slot && !function.slots(i).has_default() &&
                    (all[i].is_input() || all[i].purpose == Purpose::unknown || is_second_object ||
                     claims_input);
    }
    const double weight = needs_more ? 0 : program_.reach(function, {each.slot}).total().weight();
    if (weight >= kLeastConsumerWeight) weighed.emplace_back(weight, each);
  }
  sort_by(weighed, [](const auto& each) { return -each.first; });
  std::vector<ObjectFunction> found;
  Reach covered;
  for (const auto& [weight, each] : weighed) {
    const double before = covered.total().weight();
    covered.add(program_.reach(*each.function, {each.slot}));
    const bool is_new = covered.total().weight() - before >= kLeastConsumerWeight;
    if (found.size() < kMostConsumers && (is_new || names_parsing(*each.function))) {
      found.push_back(each);
    }
  }
  return found;
}

int Lifecycles::fed_object(const facts::Function& function) const {
  if (names_parsing(function)) return -1;
  const std::vector<Parameter>& all = parameters(function);
  for (int i = 0; i < static_cast<int>(function.parameter_count()); ++i) {
    if (!all[i].is_input() || !all[i].has(facts::KEPT)) continue;
    for (const uint32_t other : function.slots(i).stored_into()) {
      if (other < all.size() && all[other].purpose == Purpose::object)
        return static_cast<int>(other);
    }
  }
  return -1;
}

}  // namespace reprise::source
