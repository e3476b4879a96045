#pragma once

#include <map>
#include <set>
#include <string>

#include "autoharness/source_facts.pb.h"

namespace reprise::source {

/// For a callee's key, the keys of the functions that may run in its place.
using Substitutes = std::map<std::string, std::set<std::string>>;

/// Whether what a substitute does with a parameter also tells how to call the caller.
enum class Passing { direct, computed };

/// Makes `function` call each substitute of its callees too, with the same arguments.
inline void add_substitute_calls(facts::Function& function, const Substitutes& substitutes,
                                 Passing passing) {
  for (int i = function.callees_size(); i-- > 0;) {
    const auto found = substitutes.find(function.callees(i));
    if (found == substitutes.end()) continue;
    for (const std::string& key : found->second) function.add_callees(key);
  }
  for (facts::Slot& slot : *function.mutable_slots()) {
    for (int i = slot.passes_size(); i-- > 0;) {
      facts::Pass pass = slot.passes(i);
      const auto found = substitutes.find(pass.callee());
      if (found == substitutes.end()) continue;
      pass.set_is_direct(pass.is_direct() && passing == Passing::direct);
      for (const std::string& key : found->second) {
        pass.set_callee(key);
        *slot.add_passes() = pass;
      }
    }
  }
}

}  // namespace reprise::source
