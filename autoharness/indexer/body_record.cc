#include "autoharness/indexer/body_record.h"

#include <algorithm>
#include <map>

#include "autoharness/text.h"

namespace reprise::source {
namespace {

constexpr size_t kLongestToken = 32;
constexpr size_t kMostConstants = 32;

}  // namespace

Ids BodyRecord::closure(int start, Ids Variable::* edges) const {
  Ids reached = {start};
  for (std::vector<int> pending = {start}; !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    for (const int next : variables_[id].*edges) {
      if (reached.insert(next).second) pending.push_back(next);
    }
  }
  return reached;
}

void BodyRecord::follow_writes() {
  for (const Write& write : writes_) {
    if (write.through == kNoVariable) continue;
    const Ids owners = closure(write.through, &Variable::borrowed_from);
    for (const int id : write.depends_on)
      variables_[id].flows_to.insert(owners.begin(), owners.end());
  }
}

void BodyRecord::summarise(int id) {
  facts::Slot& slot = *function_.mutable_slots(variables_[id].slot);
  const Ids reached = closure(id, &Variable::flows_to);
  const Ids copies = closure(id, &Variable::copied_to);
  const auto depends = [&](const Ids& used) {
    return std::ranges::any_of(used, [&](int each) { return reached.contains(each); });
  };
  slot.set_branches(std::ranges::count_if(branches_, depends));
  slot.set_pointer_uses(std::ranges::count_if(pointer_uses_, depends));
  slot.set_copies(std::ranges::count_if(copies_, depends));
  slot.set_traits(variables_[id].traits);
  // A copy may be tested at the end of a list that it walks, which says nothing of the original.
  for (const int copy : copies) {
    slot.set_traits(slot.traits() | (variables_[copy].traits & ~uint32_t{facts::TESTED}));
  }
  for (const int64_t value : variables_[id].constants) {
    if (static_cast<size_t>(slot.constants_size()) < kMostConstants) slot.add_constants(value);
  }
  for (const int other : reached) {
    if (other != id && variables_[other].slot >= 0) slot.add_stored_into(variables_[other].slot);
  }
  std::map<std::pair<std::string, int>, bool> passes;
  for (const Argument& argument : arguments_) {
    if (!depends(argument.depends_on)) continue;
    if (argument.callee.empty()) {
      for (const std::string& callee : pointed_to_)
        passes.insert({{callee, argument.index}, false});
    } else {
      passes[{argument.callee, argument.index}] |= copies.contains(argument.variable);
    }
  }
  for (const auto& [place, is_direct] : passes) {
    facts::Pass& pass = *slot.add_passes();
    pass.set_callee(place.first);
    pass.set_index(place.second);
    pass.set_is_direct(is_direct);
  }
}

void BodyRecord::note_constant(int id, int64_t value) {
  if (id != kNoVariable) variables_[id].constants.insert(value);
  // One byte is quickly guessed. A wider number may stand in the input in either order.
  const auto bits = static_cast<uint64_t>(value);
  if (value <= 0xff) return;
  std::string token;
  for (int i = 0; i < (bits >> 32 != 0 ? 8 : bits >> 16 != 0 ? 4 : 2); ++i) {
    token += static_cast<char>(bits >> (8 * i));
  }
  tokens_.insert(token);
  tokens_.emplace(token.rbegin(), token.rend());
}

void BodyRecord::note_string(CXCursor literal) {
  const std::string spelled = name_of(literal);
  if (!spelled.starts_with('"') || spelled.size() < 3) return;
  const std::string text = unescaped(std::string_view(spelled).substr(1, spelled.size() - 2));
  const bool is_message =
      std::ranges::count(text, ' ') > 1 || contains(text, "%s") || contains(text, "%d");
  if (text.size() <= kLongestToken && !is_message) tokens_.insert(text);
}

void BodyRecord::finish() {
  follow_writes();
  for (size_t id = 0; id < variables_.size(); ++id) {
    if (variables_[id].slot >= 0) summarise(static_cast<int>(id));
  }
  callees_.insert(pointed_to_.begin(), pointed_to_.end());
  for (const std::string& callee : callees_) function_.add_callees(callee);
  for (const std::string& key : pointed_to_) function_.add_pointed_to(key);
  for (const std::string& token : tokens_) function_.add_tokens(token);
}

}  // namespace reprise::source
