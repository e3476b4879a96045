#pragma once

#include <optional>
#include <string>

namespace reprise {

struct KvmProblem {
  std::string cause;
  std::string remedy;
};

/// Why this host's KVM cannot run our guests, if it cannot. Takes milliseconds.
std::optional<KvmProblem> find_kvm_problem();

}  // namespace reprise
