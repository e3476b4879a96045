#include "autoharness/analysis/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "autoharness/tree.h"
#include "base/error.h"

namespace reprise::source {

Reach::Use Reach::total() const {
  Use sum;
  for (const auto& [index, use] : functions) {
    sum.branches += use.branches;
    sum.pointer_uses += use.pointer_uses;
    sum.copies += use.copies;
  }
  return sum;
}

void Reach::add(const Reach& other) {
  depth = std::max(depth, other.depth);
  for (const auto& [index, use] : other.functions) {
    Use& known = functions[index];
    if (use.weight() > known.weight()) known = use;
  }
}

Program::Program(facts::Facts facts) : facts_(std::move(facts)) {
  const std::string name = join(name_words(facts_.name()), "");
  for (int i = 0; i < facts_.functions_size(); ++i) {
    const facts::Function& function = facts_.functions(i);
    if (function.unit() >= static_cast<uint32_t>(facts_.units_size()) ||
        function.parameter_count() + (function.kind() != facts::Function::PLAIN ? 1 : 0) >
            static_cast<uint32_t>(function.slots_size())) {
      throw UsageError("the facts about the repository are damaged; analyse it again");
    }
    indexes_[function.key()] = i;
    for (int slot = 0; slot < function.slots_size(); ++slot) {
      const std::string& global = function.slots(slot).global();
      if (!global.empty()) users_of_globals_.insert({global, {i, slot}});
    }
    has_include_folder_ |= function.header().starts_with("include/");
    const std::string stem = join(name_words(fs::path(function.header()).stem().native()), "");
    if (!stem.empty() && (stem == name || "lib" + stem == name)) main_header_ = stem;
  }
  has_callers_.resize(facts_.functions_size());
  for (const facts::Function& function : functions()) {
    if (unit_of(function).role() == facts::Unit::HARNESS) continue;
    for (const std::string& key : function.callees()) {
      if (find(key) != nullptr && key != function.key()) has_callers_[indexes_.at(key)] = true;
    }
  }
}

Program Program::load(const fs::path& work) {
  facts::Facts facts;
  const Bytes bytes = read_file(work / "facts");
  if (!facts.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      facts.version() != kFactsVersion || facts.name() != safe_name(facts.name())) {
    throw UsageError(fmt::format("{}: damaged, or from another version of Reprise; analyse again",
                                 (work / "facts").string()));
  }
  return Program(std::move(facts));
}

void Program::save(const fs::path& work) const {
  write_file(work / "facts", bytes_of(facts_.SerializeAsString()));
}

const facts::Unit& Program::unit_of(const facts::Function& function) const {
  return facts_.units(static_cast<int>(function.unit()));
}

const facts::Function* Program::find(const std::string& key) const {
  const auto found = indexes_.find(key);
  return found == indexes_.end() ? nullptr : &facts_.functions(found->second);
}

const facts::Definition* Program::definition(const facts::Type& type) const {
  const auto found = facts_.definitions().find(type.key());
  return found == facts_.definitions().end() ? nullptr : &found->second;
}

std::optional<Program::Place> Program::place_of(const facts::Pass& pass) const {
  const facts::Function* callee = find(pass.callee());
  if (callee == nullptr) return std::nullopt;
  const int count = static_cast<int>(callee->parameter_count());
  if (pass.index() < 0 ? callee->kind() == facts::Function::PLAIN : pass.index() >= count) {
    return std::nullopt;
  }
  return Place(index_of(*callee), pass.index() < 0 ? count : pass.index());
}

std::vector<const facts::Slot*> Program::aliases(const facts::Function& function, int slot) const {
  std::vector<const facts::Slot*> slots = {&function.slots(slot)};
  std::set<Place> seen;
  for (size_t i = 0; i < slots.size(); ++i) {
    for (const facts::Pass& pass : slots[i]->passes()) {
      const std::optional<Place> place = pass.is_direct() ? place_of(pass) : std::nullopt;
      if (place && seen.insert(*place).second) {
        slots.push_back(&facts_.functions(place->first).slots(place->second));
      }
    }
  }
  return slots;
}

uint32_t Program::traits(const facts::Function& function, int slot) const {
  uint32_t traits = 0;
  for (const facts::Slot* alias : aliases(function, slot)) traits |= alias->traits();
  return traits;
}

std::vector<int64_t> Program::constants(const facts::Function& function, int slot) const {
  std::set<int64_t> values;
  for (const facts::Slot* alias : aliases(function, slot)) {
    values.insert(alias->constants().begin(), alias->constants().end());
  }
  return {values.begin(), values.end()};
}

std::vector<const facts::Function*> Program::call_closure(const facts::Function& function) const {
  std::vector<const facts::Function*> closure = {&function};
  std::set<const facts::Function*> seen = {&function};
  for (size_t i = 0; i < closure.size(); ++i) {
    for (const std::string& key : closure[i]->callees()) {
      const facts::Function* callee = find(key);
      if (callee != nullptr && seen.insert(callee).second) closure.push_back(callee);
    }
  }
  return closure;
}

Reach Program::reach(const facts::Function& function, const std::vector<int>& slots) const {
  std::set<int> callable;
  for (const facts::Function* each : call_closure(function)) callable.insert(index_of(*each));
  std::set<Place> seen;
  std::deque<std::pair<Place, uint32_t>> pending;
  const auto visit = [&](Place place, uint32_t depth) {
    if (seen.insert(place).second) pending.emplace_back(place, depth);
  };
  for (const int slot : slots) visit({index_of(function), slot}, 0);

  Reach reach;
  for (; !pending.empty(); pending.pop_front()) {
    const auto [place, depth] = pending.front();
    const facts::Function& owner = facts_.functions(place.first);
    const facts::Slot& slot = owner.slots(place.second);
    if (!reach.functions.contains(place.first)) reach.depth = std::max(reach.depth, depth);
    Reach::Use& use = reach.functions[place.first];
    use = {std::max(use.branches, slot.branches()), std::max(use.pointer_uses, slot.pointer_uses()),
           std::max(use.copies, slot.copies())};
    for (const facts::Pass& pass : slot.passes()) {
      if (const std::optional<Place> next = place_of(pass)) visit(*next, depth + 1);
    }
    for (const uint32_t other : slot.stored_into()) {
      if (other >= static_cast<uint32_t>(owner.slots_size())) continue;
      const auto [first, last] =
          users_of_globals_.equal_range(owner.slots(static_cast<int>(other)).global());
      for (auto user = first; user != last; ++user) {
        if (callable.contains(user->second.first)) visit(user->second, depth + 1);
      }
    }
  }
  return reach;
}

std::string Program::success_test(const facts::Function& function) const {
  constexpr int kLongestChain = 8;
  const facts::Function* current = &function;
  for (int i = 0; i < kLongestChain && current != nullptr; ++i) {
    if (!current->success().empty()) return current->success();
    current = find(current->success_like());
  }
  return "";
}

bool Program::is_callable(const facts::Function& function) const {
  const facts::Unit& unit = unit_of(function);
  if (!function.is_callable() || function.short_name() == "main" ||
      unit.role() == facts::Unit::HARNESS || is_test_path(function.file())) {
    return false;
  }
  // One that no header declares is reached by including its source file.
  return !function.is_static() ||
         (function.header().empty() ? unit.has_main() : unit.implementation_macros().empty());
}

bool Program::has_callers(const facts::Function& function) const {
  return has_callers_[index_of(function)];
}

bool Program::is_internal(const facts::Function& function) const {
  const Choices inner = {"internal", "internals", "private", "priv", "impl", "detail", "details"};
  const std::string& header = function.header();
  const std::string stem = join(name_words(fs::path(header).stem().native()), "");
  const bool is_outside_interface =
      has_include_folder_ ? !header.starts_with("include/")
                          : !main_header_.empty() && !stem.starts_with(main_header_) &&
                                unit_of(function).role() != facts::Unit::HEADER;
  return header.empty() || is_outside_interface || function.is_hidden() ||
         (function.is_static() && has_callers(function)) || has_word(header, inner) ||
         has_word(function.name(), inner) || function.short_name().starts_with('_') ||
         contains(function.short_name(), "__") || is_vendored_path(function.file());
}

}  // namespace reprise::source
