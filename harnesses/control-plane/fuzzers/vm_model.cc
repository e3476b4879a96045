#include "vm_model.h"

#include "text.h"

namespace plane {
namespace {

Level level_of(User user, const Vm& vm) {
  if (user == kStranger) return kNoAccess;
  return vm.owner == user ? kOwner : vm.granted[user];
}

/// Managers and owners act on those below them. Anyone but the owner may step down.
Denial grant(const Action& action, Vm& vm) {
  const Level own = level_of(action.actor, vm);
  if (action.other == action.actor) {
    if (action.level > own) return Denial::raises_rights;
    if (own == kOwner) return Denial::unauthorised;
  } else if (own < kManager || action.level >= own || level_of(action.other, vm) >= own) {
    return Denial::unauthorised;
  }
  vm.granted[action.other] = action.level;
  return Denial::none;
}

Denial operate(const Action& action, Vm& vm, bool checks_order) {
  if (level_of(action.actor, vm) < kOperator) return Denial::unauthorised;
  const bool stops = action.verb == Verb::stop;
  const char* source = stops ? "Started" : action.verb == Verb::boot ? "Building" : "Stopped";
  if (checks_order && vm.status != source) return Denial::out_of_order;
  vm.status = stops ? "Stopped" : "Started";
  return Denial::none;
}

}  // namespace

Denial apply(const Action& action, World& world, bool checks_order) {
  if (action.flaw != Denial::none) return action.flaw;
  if (action.verb == Verb::open || action.verb == Verb::get) return Denial::none;
  if (action.verb == Verb::create) {
    return world.emplace(action.vm, Vm{action.actor}).second ? Denial::none : Denial::out_of_order;
  }
  if (action.actor == kStranger) return Denial::forged;
  if (action.verb == Verb::close) {
    for (auto& [name, vm] : world) vm.granted[action.actor] = kNoAccess;
    return Denial::none;
  }
  const auto found = world.find(action.vm);
  if (found == world.end()) return Denial::out_of_order;
  Vm& vm = found->second;
  if (action.verb == Verb::grant) return grant(action, vm);
  if (action.verb != Verb::transfer && action.verb != Verb::remove) {
    return operate(action, vm, checks_order);
  }
  if (vm.owner != action.actor) return Denial::unauthorised;
  if (action.verb == Verb::remove) {
    world.erase(found);
  } else {
    vm.owner = action.other;
    vm.granted[action.other] = kNoAccess;
  }
  return Denial::none;
}

std::string describe(const World& world) {
  constexpr const char* kNames[] = {"alice", "bob", "carol", "a stranger"};
  std::string text;
  for (const auto& [name, vm] : world) {
    text += kit::format("[%s: %s, owned by %s", name.c_str(), vm.status.c_str(), kNames[vm.owner]);
    for (int user = 0; user < kUserCount; ++user) {
      const Level level = vm.granted[user];
      if (level != kNoAccess) text += kit::format(", %s %s", kNames[user], kLevelNames[level]);
    }
    text += ']';
  }
  return text.empty() ? "no VM" : text;
}

}  // namespace plane
